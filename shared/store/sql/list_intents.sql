-- A page of $12 of the tenant's ($1) intents, or of one account's ($2), in the states $3, of the kind $4, with the tag $5
-- and in the market $6, between the keys ($7, $8) and ($9, $10), newest first if $11.
-- Each phase is a sorted range of an index, so a page costs the same in a ledger of any size. If $13, the active phase is
-- not read, and its intents in transit are among the refs $14.
-- The plan is made for the values, so one branch of each OR and CASE is left; `+ 0` keeps it from the tenant's index
-- where the account's is the narrower.
WITH matching AS NOT MATERIALIZED (
  SELECT * FROM intent
  WHERE (tenant_id = $1 AND $2::uuid IS NULL OR account_key = $2 AND tenant_id + 0 = $1)
    AND (received_at, seq) > ($7, $8) AND (received_at, seq) < ($9, $10) AND NOT erased AND state::text = ANY ($3)
    AND ($4::text IS NULL OR kind = $4::intent_kind AND ($4 = 'place' OR kind <> 'place'))
    AND ($5::text IS NULL OR tag = $5) AND ($6::text IS NULL OR instrument COLLATE "C" = $6)
), phases AS (
  SELECT DISTINCT phase_of(unnest($3::text[])::intent_state) AS phase
), timed AS MATERIALIZED (
  SELECT i.* FROM (SELECT DISTINCT unnest($14::uuid[]) AS ref) k, LATERAL (
    SELECT ref, received_at, seq, state, account_key, kind, tag, instrument FROM intent
    WHERE (ref, tenant_id + 0) = (k.ref, $1) LIMIT 1) i
), found AS (
  SELECT i.* FROM phases wanted, LATERAL (
    SELECT ref, received_at, seq FROM matching WHERE phase = wanted.phase AND NOT ($13 AND wanted.phase = 'active')
    ORDER BY CASE WHEN $11 THEN received_at END DESC, CASE WHEN $11 THEN seq END DESC, CASE WHEN NOT $11 THEN received_at END,
      CASE WHEN NOT $11 THEN seq END LIMIT $12) i
  UNION ALL (
    SELECT ref, received_at, seq FROM matching WHERE $13 AND 'VENUE_CONFIRMED_PARTIAL' = ANY ($3) AND is_partly_filled
    ORDER BY CASE WHEN $11 THEN received_at END DESC, CASE WHEN $11 THEN seq END DESC, CASE WHEN NOT $11 THEN received_at END,
      CASE WHEN NOT $11 THEN seq END LIMIT $12)
  UNION ALL
  SELECT ref, received_at, seq FROM timed
  WHERE $13 AND state IN ('RECEIVED', 'DISPATCHING') AND state::text = ANY ($3)
    AND (received_at, seq) > ($7, $8) AND (received_at, seq) < ($9, $10)
    AND ($2::uuid IS NULL OR account_key = $2) AND ($4::text IS NULL OR kind::text = $4)
    AND ($5::text IS NULL OR tag = $5) AND ($6::text IS NULL OR instrument = $6)
)
SELECT ref AS "reference!" FROM found
ORDER BY CASE WHEN $11 THEN received_at END DESC, CASE WHEN $11 THEN seq END DESC, CASE WHEN NOT $11 THEN received_at END,
  CASE WHEN NOT $11 THEN seq END LIMIT $12
