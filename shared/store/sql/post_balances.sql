INSERT INTO balance (tenant_id, account_key, asset, total, held)
SELECT
  unnest($1::int[]) AS tenant_id,
  unnest($2::uuid[]) AS account_key,
  unnest($3::text[]) AS asset,
  unnest($4::text[])::numeric AS total,
  unnest($5::text[])::numeric AS held
ON CONFLICT (account_key, tenant_id, asset)
DO UPDATE SET total = balance.total + excluded.total, held = balance.held + excluded.held
