UPDATE account_usage u SET open_orders = new.open_orders, rate_used_until = new.rate_used_until
FROM (SELECT
  unnest($1::int[]) AS tenant_id,
  unnest($2::uuid[]) AS account_key,
  unnest($3::int[]) AS open_orders,
  unnest($4::bigint[]) AS rate_used_until) new
WHERE (u.account_key, u.tenant_id) = (new.account_key, new.tenant_id)
