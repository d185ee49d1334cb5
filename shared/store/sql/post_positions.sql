INSERT INTO position (tenant_id, account_key, instrument, net_quantity, changed_at)
SELECT
  unnest($1::int[]) AS tenant_id,
  unnest($2::uuid[]) AS account_key,
  unnest($3::text[]) AS instrument,
  unnest($4::text[])::numeric AS net_quantity,
  unnest($5::timestamptz[]) AS changed_at
ON CONFLICT (tenant_id, account_key, instrument) DO UPDATE
SET net_quantity = position.net_quantity + excluded.net_quantity,
  changed_at = greatest(position.changed_at, excluded.changed_at)
