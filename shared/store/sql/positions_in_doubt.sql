SELECT DISTINCT account_key AS "account_key!", instrument AS "instrument!" FROM intent
WHERE tenant_id = $1 AND phase IN ('active', 'unknown') AND state IN ('RECEIVED', 'DISPATCHING', 'UNKNOWN')
  AND venue = $2 AND account_key IS NOT NULL AND instrument IS NOT NULL
