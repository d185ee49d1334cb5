SELECT id, (SELECT name FROM tenant WHERE id = tenant_id) AS "tenant!", ref AS reference, incident, change, evidence,
  proposed_by, proposed_at, present_status(p) AS "status!", decided_by, decided_at, note
FROM proposal p WHERE tenant_id = ANY ($1) AND id = $2
