-- Newest first. $1 are the visible tenants, and $2 says whether actions that belong to no tenant are visible.
SELECT a.id, at, operator, verb, (SELECT name FROM tenant WHERE id = tenant_id) AS tenant, ref AS reference, incident,
  subject, note
FROM action a
WHERE coalesce(tenant_id = ANY ($1), $2) AND ($3::text IS NULL OR operator = $3) AND ($4::uuid IS NULL OR ref = $4)
  AND ($5::bigint IS NULL OR incident = $5) AND ($6::bigint IS NULL OR a.id < $6)
ORDER BY a.id DESC LIMIT $7
