INSERT INTO market (tenant_id, instrument, venue, tick, lot, fee_allowance, enabled)
VALUES ((SELECT id FROM tenant WHERE name = $1), $2, $3, $4::text::numeric, $5::text::numeric, $6::text::numeric, $7)
ON CONFLICT (tenant_id, instrument) DO UPDATE SET venue = excluded.venue, tick = excluded.tick, lot = excluded.lot,
  fee_allowance = excluded.fee_allowance, enabled = excluded.enabled
