-- Those of the open incidents $1.
SELECT incident AS "incident!", account_key AS "account_key!", account, evidence, instrument AS "instrument!",
  at_venue::text AS "at_venue!", in_ledger::text AS "in_ledger!", in_ledger_now::text AS "in_ledger_now!",
  compared_at AS "compared_at!"
FROM open_position_gap WHERE incident = ANY ($1)
