-- An account's totals at the time $3: those of now, less what has moved since. An opening that is later than $3 has
-- swallowed movements that this would need.
WITH later AS (
  SELECT asset, sum(amount) AS amount, bool_or(kind = 'opening') AS is_folded FROM entry_amount
  WHERE account_key = $1 AND tenant_id + 0 = $2 AND kind = ANY (enum_range(NULL::entry_kind)) AND at > $3 GROUP BY asset
)
SELECT asset AS "asset!", (total - coalesce(amount, 0))::text AS "total!", coalesce(is_folded, false) AS "is_folded!"
FROM balance LEFT JOIN later USING (asset) WHERE (account_key, tenant_id) = ($1, $2)
