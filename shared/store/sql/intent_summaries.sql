-- What operators see beside an intent's own row. A cancel or amend shows its order's hold.
-- The rows match those of `read_intents.sql` one for one.
SELECT (SELECT name FROM tenant WHERE id = i.tenant_id) AS "tenant!",
  (SELECT at FROM venue, LATERAL (SELECT i.changed_at + escalate_after_ms * interval '1 ms' AS at) since
   WHERE name = i.venue AND i.phase = 'unknown' AND at <= now()) AS escalated_at,
  coalesce((SELECT hold FROM intent WHERE (ref, tenant_id) = (i.target, i.tenant_id)), i.hold)::text AS "held!",
  (SELECT operator FROM assignment WHERE (ref, tenant_id) = (i.ref, i.tenant_id)) AS assignee,
  EXISTS (SELECT FROM proposal_intent m JOIN proposal p ON p.id = m.proposal
          WHERE (m.ref, m.tenant_id, m.revision, p.status) = (i.ref, i.tenant_id, i.revision, 'pending')) AS "awaits_approval!"
FROM unnest($1::int[], $2::uuid[]) WITH ORDINALITY k (tenant_id, ref, place),
  LATERAL (SELECT * FROM intent WHERE (ref, tenant_id + 0) = (k.ref, k.tenant_id) LIMIT 1) i
ORDER BY k.place
