-- Folds the tenant's ($1) entries that have expired into each account's opening: those of the orders in $2 whose audit
-- detail is gone, and a batch of those that have no order and are older than $3 seconds. Returns how many there were.
WITH expired AS (
  DELETE FROM entry WHERE ctid = ANY (ARRAY (
    SELECT e.ctid FROM unnest($2::uuid[]) k (ref), LATERAL (
      SELECT ctid FROM entry WHERE ref = k.ref AND tenant_id + 0 = $1 OFFSET 0) e
    WHERE (SELECT expired FROM intent WHERE (ref, tenant_id + 0) = (k.ref, $1))
    UNION ALL (
      SELECT ctid FROM entry WHERE tenant_id = $1 AND kind IN ('funding', 'transfer', 'adjustment')
        AND at < now() - make_interval(secs => $3) LIMIT 1000)))
  RETURNING account_key, at, assets, amounts, fees
), openings AS (
  DELETE FROM entry WHERE account_key = ANY (ARRAY (SELECT account_key FROM expired)) AND kind = 'opening'
    AND tenant_id + 0 = $1
  RETURNING account_key, at, assets, amounts, fees
), sums AS (
  SELECT account_key, asset, sum(amount - coalesce(fee, 0)) AS amount, max(at) AS at
  FROM (TABLE expired UNION ALL TABLE openings) folded, unnest(assets, amounts, fees) part (asset, amount, fee)
  WHERE amounts IS NOT NULL GROUP BY account_key, asset
), opened AS (
  INSERT INTO entry (at, tenant_id, kind, account_key, assets, amounts)
  SELECT max(at), $1, 'opening', account_key, array_agg(asset ORDER BY asset), array_agg(amount ORDER BY asset)
  FROM sums GROUP BY account_key
)
SELECT count(*) AS "count!" FROM expired
