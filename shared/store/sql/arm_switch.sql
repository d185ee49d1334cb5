-- Arms or renews a switch, to fire in $5 seconds. It returns no row for a new one if the account has $6 already.
INSERT INTO dead_mans_switch AS stored (tenant_id, account_key, tag, account, fires_at, check_at)
SELECT $1, $2, $3, $4, at, at FROM (SELECT now() + $5::int * interval '1 s' AS at) firing
WHERE EXISTS (SELECT FROM dead_mans_switch WHERE (account_key, tenant_id, tag) = ($2, $1, $3))
  OR (SELECT count(*) FROM dead_mans_switch WHERE (account_key, tenant_id) = ($2, $1)) < $6
ON CONFLICT (account_key, tenant_id, tag)
DO UPDATE SET fires_at = excluded.fires_at, check_at = least(stored.check_at, excluded.fires_at)
RETURNING fires_at
