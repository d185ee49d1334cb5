-- The fields in which a repeated funding differs from the first. The lock makes a replay write, so that its commit
-- too waits for the standby to have the funding.
SELECT array_remove(ARRAY[CASE WHEN account_key <> $3 THEN 'account' END, CASE WHEN asset <> $4 THEN 'asset' END,
  CASE WHEN amount <> $5::text::numeric THEN 'amount' END], NULL) AS "fields!"
FROM funding WHERE (tenant_id, funding_key) = ($1, $2) FOR SHARE
