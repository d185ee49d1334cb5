INSERT INTO market (tenant_id, instrument, venue, tick, lot, fee_allowance, enabled)
SELECT (SELECT id FROM tenant WHERE name = tenant_name), instrument, venue, tick::numeric, lot::numeric,
  fee_allowance::numeric, enabled
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::bool[])
  AS listed (tenant_name, instrument, venue, tick, lot, fee_allowance, enabled)
ON CONFLICT (tenant_id, instrument) DO UPDATE SET venue = excluded.venue, tick = excluded.tick, lot = excluded.lot,
  fee_allowance = excluded.fee_allowance, enabled = excluded.enabled
