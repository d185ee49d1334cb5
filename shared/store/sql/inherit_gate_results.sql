-- Gives markets the Go of their venues. A result that failed any drill of the venue itself stays.
WITH inherited AS (
  INSERT INTO gate_result AS old (tenant_id, instrument, run, failed)
  SELECT m.tenant_id, m.instrument, run, '{}'
  FROM unnest($1::text[], $2::text[]) k (tenant, instrument) JOIN tenant t ON t.name = k.tenant
    JOIN market m ON (m.tenant_id, m.instrument) = (t.id, k.instrument) JOIN venue_with_go USING (venue)
  ON CONFLICT (tenant_id, instrument) DO UPDATE SET run = excluded.run, failed = '{}' WHERE old.failed <@ '{12,13}'
  RETURNING tenant_id, instrument
)
DELETE FROM accepted_risk WHERE (tenant_id, instrument) IN (TABLE inherited)
