-- Each balance of the accounts from $1 to $2, beside the sum of its movements.
WITH moved AS (
  SELECT tenant_id, account_key, asset COLLATE "default", sum(amount) AS amount FROM entry_amount
  WHERE account_key BETWEEN $1 AND $2 GROUP BY 1, 2, 3
)
SELECT tenant_id AS "tenant_id!", account_key AS "account_key!", asset AS "asset!", coalesce(total, 0)::text AS "total!",
  coalesce(held, 0)::text AS "held!", coalesce(amount, 0)::text AS "moved!"
FROM (SELECT * FROM balance WHERE account_key BETWEEN $1 AND $2) b FULL JOIN moved USING (tenant_id, account_key, asset)
