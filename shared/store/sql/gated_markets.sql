-- The markets that have a gate result, whether it lets them trade, and whether it fails more than the tenant's controls.
SELECT name AS tenant, instrument, (tenant_id, instrument) IN (SELECT * FROM cleared_market) AS "is_cleared!",
  NOT failed <@ '{12,13}' AS "blames_venue!"
FROM gate_result JOIN tenant ON id = tenant_id WHERE $1::text[] IS NULL OR name = ANY ($1)
