-- The parameters are those of `accept_risk.sql`.
WITH withdrawn AS (
  DELETE FROM accepted_risk WHERE control = $4 AND (tenant_id, instrument) IN (
    SELECT tenant_id, instrument FROM market
    WHERE ($1::text IS NULL OR venue = $1) AND tenant_id = ANY ($2) AND ($3::text IS NULL OR instrument = $3))
  RETURNING tenant_id
)
SELECT tenant_id AS "tenant_id!", count(*) AS "markets!" FROM withdrawn GROUP BY tenant_id
