-- How many incidents `list_incidents.sql` has in all its pages.
SELECT count(*) AS "total!" FROM incident
WHERE coalesce(tenant_id = ANY ($1), $2)
  AND ($3::boolean IS NULL OR $3 AND resolved_at IS NULL OR NOT $3 AND resolved_at IS NOT NULL)
  AND ($4::text IS NULL OR kind = $4) AND ($5::text IS NULL OR venue = $5) AND ($6::uuid IS NULL OR ref = $6)
