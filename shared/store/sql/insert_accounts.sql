INSERT INTO account (account_key, tenant_id, name)
SELECT
  unnest($1::uuid[]) AS account_key,
  unnest($2::int[]) AS tenant_id,
  unnest($3::text[]) AS name
ON CONFLICT DO NOTHING
