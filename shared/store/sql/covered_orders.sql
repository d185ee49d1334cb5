-- The orders that a cancel_all covers (domain::Coverage): whether there is any, and up to $7 that it has not marked.
-- Only one branch of the union runs. `+ 0` keeps the first from the tenant's index, since the account's is the narrower.
WITH active AS NOT MATERIALIZED (
  SELECT * FROM intent WHERE account_key = $2 AND tenant_id + 0 = $1 AND phase IN ('active', 'unknown')
  UNION ALL
  SELECT * FROM intent WHERE $2::uuid IS NULL AND tenant_id = $1 AND phase IN ('active', 'unknown')
), covered AS NOT MATERIALIZED (
  SELECT ref, cancel_requested FROM active
  WHERE kind = 'place' AND ($3::text IS NULL OR instrument = $3) AND ($4::text IS NULL OR venue = $4)
    AND ($5::text IS NULL OR tag = $5 OR (payload_hash IS NOT NULL AND (payload IS NULL OR erased)))
    AND (seq < $6 OR (payload_hash IS NOT NULL AND claims = '{}' AND venue_version IS NOT NULL))
)
SELECT EXISTS (SELECT FROM covered) AS "any!",
  ARRAY (SELECT ref FROM covered WHERE NOT cancel_requested LIMIT $7) AS "unmarked!"
