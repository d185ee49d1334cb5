-- $1 tenant ids, $2 refs. The LIMIT keeps the planner to one probe of the primary key for each.
SELECT tenant_id, ref AS reference, received_at, seq, state::text AS "state!", venue_version, changed_at, permit_journal,
  account_key, instrument
FROM unnest($1::int[], $2::uuid[]) k (wanted_tenant, wanted_ref),
  LATERAL (SELECT * FROM intent WHERE (ref, tenant_id + 0) = (wanted_ref, wanted_tenant) LIMIT 1) i
