-- Newest first: those that are about none but the tenants $1, and about one of the tenants $2.
SELECT id, tenant_ids, (SELECT name FROM tenant WHERE ARRAY[id] = tenant_ids) AS tenant, ref AS reference, intents, incident,
  change, trial, evidence, proposed_by, proposed_at, present_status(p) AS "status!", decided_by, decided_at, note
FROM proposal p WHERE tenant_ids <@ $1 AND tenant_ids && $2 AND ($3::bigint IS NULL OR id = $3)
  AND ($4::text IS NULL OR status IN ('pending', $4) AND present_status(p) = $4)
  AND ($5::uuid IS NULL OR id = ANY (ARRAY (SELECT proposal FROM proposal_intent WHERE ref = $5)))
  AND ($6::bigint IS NULL OR incident = $6) AND ($7::bigint IS NULL OR id < $7)
ORDER BY id DESC LIMIT $8
