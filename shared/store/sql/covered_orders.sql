-- The orders that a cancel_all covers (domain::Coverage): whether there is any, and up to $5 that it has not marked.
-- `+ 0` keeps the planner from the tenant's index, since the account's is the narrower.
WITH covered AS NOT MATERIALIZED (
  SELECT ref, cancel_requested FROM intent
  WHERE tenant_id + 0 = $1 AND account_key = $2 AND phase IN ('active', 'unknown') AND kind = 'place'
    AND ($3::text IS NULL OR instrument = $3)
    AND (seq < $4 OR (payload_hash IS NOT NULL AND claims = '{}' AND venue_version IS NOT NULL))
)
SELECT EXISTS (SELECT FROM covered) AS "any!",
  ARRAY (SELECT ref FROM covered WHERE NOT cancel_requested LIMIT $5) AS "unmarked!"
