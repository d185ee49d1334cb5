-- The markets of the tenants in $1.
SELECT tenant_id, instrument, venue, symbol, base, quote, multiplier::text AS "multiplier!", settlement,
  earlier_contracts::text AS "earlier_contracts!", tick::text AS "tick!", lot::text AS "lot!",
  fee_allowance::text AS "fee_allowance!", min_notional::text, max_notional::text, max_quantity::text, price_band::text,
  enabled, EXISTS (SELECT FROM halt h
    WHERE (h.tenant_id, h.instrument) = (m.tenant_id, m.instrument) AND h.account_key IS NULL) AS "halted!"
FROM market m WHERE tenant_id = ANY ($1)
