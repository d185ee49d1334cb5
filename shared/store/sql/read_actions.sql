-- Newest first. $1 are the visible tenants, and $2 says whether actions that belong to no tenant are visible. The halts
-- and resumes of those tenants' venues are visible in any case.
SELECT a.id, at, operator, verb, (SELECT name FROM tenant WHERE id = tenant_id) AS tenant, ref AS reference, incident,
  subject, note
FROM action a
WHERE (coalesce(tenant_id = ANY ($1), $2) OR tenant_id IS NULL AND verb IN ('halt', 'resume')
    AND split_part(subject, ' ', 2) IN (SELECT venue FROM market WHERE tenant_id = ANY ($1)))
  AND ($3::text IS NULL OR operator = $3) AND ($4::text IS NULL OR verb = $4) AND at >= $5 AND at < $6
  AND ($7::uuid IS NULL OR ref = $7) AND ($8::bigint IS NULL OR incident = $8) AND ($9::bigint IS NULL OR a.id < $9)
ORDER BY a.id DESC LIMIT $10
