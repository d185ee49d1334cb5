SELECT tenant_id, ref AS reference, received_at, seq, state::text AS "state!", venue_version, changed_at, permit_journal,
  account_key, instrument
FROM intent WHERE tenant_id = $1 AND phase = $2::text::intent_phase AND (received_at, seq) > ($3, $4) AND venue = $5
ORDER BY received_at, seq LIMIT 2000
