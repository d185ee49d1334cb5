-- Sorting leaves the planner the tenant's index alone.
SELECT (SELECT true FROM intent WHERE tenant_id = t.id ORDER BY phase LIMIT 1) IS NOT NULL AS "has_intents!",
  EXISTS (SELECT FROM api_key WHERE tenant_id = t.id AND account_key IS NOT NULL AND can_trade AND revoked_at IS NULL)
    AS "has_trading_account_keys!"
FROM tenant t WHERE name = $1
