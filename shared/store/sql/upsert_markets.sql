-- A contract that is replaced joins the earlier ones, for the orders that were admitted under it.
INSERT INTO market AS old (tenant_id, instrument, venue, symbol, base, quote, multiplier, settlement, tick, lot,
  fee_allowance, min_notional, max_notional, max_quantity, price_band, enabled)
SELECT (SELECT id FROM tenant WHERE name = tenant_name), instrument, venue, symbol, base, quote, multiplier::numeric,
  settlement, tick::numeric, lot::numeric, fee_allowance::numeric, min_notional::numeric, max_notional::numeric,
  max_quantity::numeric, price_band::numeric, enabled
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[],
    $10::text[], $11::text[], $12::text[], $13::text[], $14::text[], $15::text[], $16::bool[])
  AS listed (tenant_name, instrument, venue, symbol, base, quote, multiplier, settlement, tick, lot, fee_allowance,
    min_notional, max_notional, max_quantity, price_band, enabled)
ON CONFLICT (tenant_id, instrument) DO UPDATE SET venue = excluded.venue, symbol = excluded.symbol,
  base = excluded.base, quote = excluded.quote, multiplier = excluded.multiplier, settlement = excluded.settlement,
  earlier_contracts = CASE
    WHEN (old.base, old.quote, old.multiplier, old.settlement)
      = (excluded.base, excluded.quote, excluded.multiplier, excluded.settlement) THEN old.earlier_contracts
    ELSE old.earlier_contracts || jsonb_build_object(
      'base', old.base, 'quote', old.quote, 'multiplier', old.multiplier::text, 'settlement', old.settlement) END,
  tick = excluded.tick, lot = excluded.lot, fee_allowance = excluded.fee_allowance,
  min_notional = excluded.min_notional, max_notional = excluded.max_notional, max_quantity = excluded.max_quantity,
  price_band = excluded.price_band, enabled = excluded.enabled
