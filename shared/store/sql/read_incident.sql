SELECT id, kind, venue, (SELECT name FROM tenant WHERE id = tenant_id) AS tenant, ref AS reference, detail,
  convert_to(evidence, 'UTF8') AS evidence, opened_at, resolved_at, resolved_by, resolution
FROM incident WHERE coalesce(tenant_id = ANY ($1), $2) AND id = $3
