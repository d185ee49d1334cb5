-- The kinds of the open incidents that concern the whole ledger, or a whole venue at which the tenant has a market.
SELECT DISTINCT kind FROM incident
WHERE resolved_at IS NULL AND tenant_id IS NULL
  AND (venue IS NULL OR venue IN (SELECT venue FROM market WHERE tenant_id = $1))
