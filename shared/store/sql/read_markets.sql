-- The markets of the tenants in $1.
SELECT tenant_id, instrument, venue, tick::text AS "tick!", lot::text AS "lot!", fee_allowance::text AS "fee_allowance!",
  enabled, EXISTS (SELECT FROM halt h WHERE (h.tenant_id, h.instrument) = (m.tenant_id, m.instrument)) AS "halted!"
FROM market m WHERE tenant_id = ANY ($1)
