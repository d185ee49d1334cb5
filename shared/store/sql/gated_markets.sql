-- The markets that have a gate result, and whether it lets them trade.
SELECT name AS tenant, instrument, (tenant_id, instrument) IN (SELECT * FROM cleared_market) AS "is_cleared!"
FROM gate_result JOIN tenant ON id = tenant_id
