-- Locks accounts' usage by adding to it, and returns the sums. $5 is the time. A row is usually at most a second ahead
-- of it, so one that is much further ahead was written before the clock was set back.
-- A new row's `open_orders` is only what was added, so it is returned as unknown; `xmax` is 0 in a new row.
INSERT INTO account_usage AS stored (tenant_id, account_key, open_orders, rate_used_until)
SELECT unnest($1::int[]), unnest($2::uuid[]), unnest($3::int[]), $5::bigint + unnest($4::bigint[])
ON CONFLICT (account_key, tenant_id) DO UPDATE SET open_orders = stored.open_orders + excluded.open_orders,
  rate_used_until = excluded.rate_used_until + least(greatest(stored.rate_used_until - $5, 0), 5000000000)
RETURNING tenant_id, account_key, CASE WHEN xmax::text <> '0' THEN open_orders END AS open_orders, rate_used_until
