-- Newest first, of the tenants $1.
SELECT id, (SELECT name FROM tenant WHERE id = tenant_id) AS "tenant!", ref AS reference, incident, change, evidence,
  proposed_by, proposed_at, present_status(p) AS "status!", decided_by, decided_at, note
FROM proposal p WHERE tenant_id = ANY ($1)
  AND ($2::text IS NULL OR present_status(p) = $2) AND ($3::uuid IS NULL OR ref = $3)
  AND ($4::bigint IS NULL OR incident = $4) AND ($5::bigint IS NULL OR id < $5)
ORDER BY id DESC LIMIT $6
