-- A page of the tenant's ($1) intents, or of one account's ($2), in the states $3 and with the tag $7.
-- Each phase is a sorted range of an index, so a page costs the same in a ledger of any size.
-- The plan is made for the values, so one branch of the OR is left; `+ 0` keeps it from the tenant's index where the
-- account's is the narrower.
SELECT i.ref AS "reference!"
FROM (SELECT DISTINCT phase_of(unnest($3::text[])::intent_state) AS phase) wanted, LATERAL (
  SELECT ref, seq FROM intent
  WHERE (tenant_id = $1 AND $2::uuid IS NULL OR account_key = $2 AND tenant_id + 0 = $1)
    AND phase = wanted.phase AND seq > $4 AND NOT erased
    AND state::text = ANY ($3) AND ($5::text IS NULL OR kind::text = $5) AND ($7::text IS NULL OR tag = $7)
  ORDER BY seq LIMIT $6) i
ORDER BY i.seq LIMIT $6
