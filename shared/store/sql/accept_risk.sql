-- For those markets at the venue $1, of the tenants $2 and named $3 in whose latest result the control $4 failed.
WITH accepted AS (
  INSERT INTO accepted_risk (tenant_id, instrument, control, operator, reason)
  SELECT tenant_id, instrument, $4, $5, $6 FROM gate_result JOIN market USING (tenant_id, instrument)
  WHERE ($1::text IS NULL OR venue = $1) AND tenant_id = ANY ($2) AND ($3::text IS NULL OR instrument = $3) AND $4 = ANY (failed)
  ON CONFLICT (tenant_id, instrument, control) DO UPDATE SET at = now(), operator = $5, reason = $6
  RETURNING tenant_id
)
SELECT tenant_id AS "tenant_id!", count(*) AS "markets!" FROM accepted GROUP BY tenant_id
