SELECT
  EXISTS (SELECT FROM intent WHERE tenant_id = tenant.id AND phase IN ('active', 'unknown') AND instrument = $2)
    AS "has_active_intents!",
  EXISTS (SELECT FROM position WHERE tenant_id = tenant.id AND instrument = $2 AND net_quantity <> 0) AS "has_positions!"
FROM tenant WHERE name = $1
