-- $1 tenant ids, $2 refs. The LIMIT keeps the planner to one probe of the primary key for each.
SELECT i.tenant_id, i.ref AS reference, i.seq, i.format, i.intent_id, i.kind::text AS "kind!", i.payload, i.payload_hash,
  i.erased, i.expired, i.actor, i.account_key, i.account, i.instrument, i.side::text AS side, i.venue, i.target, i.received_at, i.deadline,
  i.traceparent, i.state::text AS "state!", i.revision, i.claims, i.permit_at, i.permit_journal, i.changed_at,
  i.last_step_basis, i.hold::text AS "hold!", i.due_at, i.progress
FROM unnest($1::int[], $2::uuid[]) WITH ORDINALITY k (tenant_id, ref, place),
  LATERAL (SELECT * FROM intent WHERE (ref, tenant_id + 0) = (k.ref, k.tenant_id) LIMIT 1) i
ORDER BY k.place
