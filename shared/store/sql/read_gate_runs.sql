SELECT id, at, tenant_id, operator, controls AS "controls: Json<Vec<Control>>" FROM gate_run WHERE id = ANY ($1)
