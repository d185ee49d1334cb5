SELECT tenant_id, ref AS reference, seq, state::text AS "state!", venue_version, changed_at, permit_journal,
  account_key, instrument
FROM intent WHERE tenant_id = $1 AND phase = $2::text::intent_phase AND seq > $3 AND venue = $4
ORDER BY seq LIMIT 2000
