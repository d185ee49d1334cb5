-- Like `funding_differences.sql`.
SELECT array_remove(ARRAY[CASE WHEN from_key <> $3 THEN 'from' END, CASE WHEN to_key <> $4 THEN 'to' END,
  CASE WHEN asset <> $5 THEN 'asset' END, CASE WHEN amount <> $6::text::numeric THEN 'amount' END], NULL) AS "fields!"
FROM transfer WHERE (tenant_id, transfer_key) = ($1, $2) FOR SHARE
