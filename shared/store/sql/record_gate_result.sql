-- Gives the tenant's ($2) markets at the venue $3, or just the market $4, the run $1, with the failed controls $5.
-- An accepted risk lasts for as long as its control keeps failing.
WITH recorded AS (
  INSERT INTO gate_result (tenant_id, instrument, run, failed)
  SELECT tenant_id, instrument, $1, $5 FROM market WHERE tenant_id = $2 AND venue = $3 AND ($4::text IS NULL OR instrument = $4)
  ON CONFLICT (tenant_id, instrument) DO UPDATE SET run = $1, failed = $5
  RETURNING instrument
), passed AS (
  DELETE FROM accepted_risk WHERE tenant_id = $2 AND instrument IN (TABLE recorded) AND control <> ALL ($5)
)
SELECT count(*) AS "markets!" FROM recorded
