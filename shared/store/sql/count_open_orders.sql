-- `+ 0` keeps the planner from the tenant's index, since the account's is the narrower.
SELECT (
  SELECT count(*) FROM intent
  WHERE account_key = k.account_key AND tenant_id + 0 = k.tenant_id AND phase IN ('active', 'unknown') AND kind = 'place'
) AS "count!"
FROM unnest($1::int[], $2::uuid[]) WITH ORDINALITY k (tenant_id, account_key, place) ORDER BY place
