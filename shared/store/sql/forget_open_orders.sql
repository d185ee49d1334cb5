-- It inserts too, so that it waits for an admission that is counting the same account's orders for the first time.
INSERT INTO account_usage (tenant_id, account_key, rate_used_until)
SELECT
  unnest($1::int[]) AS tenant_id,
  unnest($2::uuid[]) AS account_key,
  0
ON CONFLICT (account_key, tenant_id) DO UPDATE SET open_orders = NULL
