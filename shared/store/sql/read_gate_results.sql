-- Those of the tenants $1, and of the market $2 if that is given.
SELECT tenant_id, instrument, run, failed,
  (SELECT coalesce(jsonb_agg(a), '[]') FROM accepted_risk a WHERE (a.tenant_id, a.instrument) = (g.tenant_id, g.instrument))
    AS "accepted_risks!: Json<Vec<AcceptedRisk>>"
FROM gate_result g WHERE tenant_id = ANY ($1) AND ($2::text IS NULL OR instrument = $2)
