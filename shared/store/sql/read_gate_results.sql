SELECT tenant_id, instrument, at, operator, controls AS "controls: Json<Vec<Control>>",
  (SELECT coalesce(jsonb_agg(a), '[]') FROM accepted_risk a WHERE (a.tenant_id, a.instrument) = (g.tenant_id, g.instrument))
    AS "accepted_risks!: Json<Vec<AcceptedRisk>>"
FROM gate_result g
