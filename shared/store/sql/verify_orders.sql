-- A page of the orders of the accounts up to $5, after the row that has the key ($1, $2, $3, $4).
SELECT tenant_id, ref AS reference, account_key AS "account_key!", phase::text AS "phase!", received_at, seq FROM intent
WHERE (account_key, phase, received_at, seq) > ($1, $2::text::intent_phase, $3, $4) AND account_key <= $5 AND kind = 'place'
ORDER BY account_key, intent.phase, received_at, seq LIMIT 2000
