-- Newest first. $1 are the visible tenants, and $2 says whether incidents that belong to no tenant are visible.
-- $3 is true for the open ones, and false for the resolved.
SELECT id, kind, venue, (SELECT name FROM tenant WHERE id = tenant_id) AS tenant, ref AS reference, detail,
  substring(convert_to(evidence, 'UTF8') FOR 4000) AS evidence, opened_at, resolved_at, resolved_by, resolution
FROM incident
WHERE coalesce(tenant_id = ANY ($1), $2)
  AND ($3::boolean IS NULL OR $3 AND resolved_at IS NULL OR NOT $3 AND resolved_at IS NOT NULL)
  AND ($4::text IS NULL OR kind = $4) AND ($5::text IS NULL OR venue = $5) AND ($6::uuid IS NULL OR ref = $6)
  AND ($7::bigint IS NULL OR id < $7)
ORDER BY id DESC LIMIT $8
