-- Adds to the holds of those balances that can cover it, and returns a row for each of them.
UPDATE balance b SET held = b.held + k.amount
FROM (SELECT
  unnest($1::int[]) AS tenant_id,
  unnest($2::uuid[]) AS account_key,
  unnest($3::text[]) AS asset,
  unnest($4::text[])::numeric AS amount) k
WHERE (b.account_key, b.tenant_id, b.asset) = (k.account_key, k.tenant_id, k.asset) AND b.total - b.held >= k.amount
RETURNING 1::bigint AS held
