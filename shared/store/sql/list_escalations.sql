-- A page of the escalations of the tenants $1, at the venue $2 and assigned to $3 if those are given.
SELECT e.tenant_id, e.ref AS reference, e.seq FROM unnest($1::int[]) t (id), LATERAL (
  SELECT i.tenant_id, i.ref, i.seq FROM intent i JOIN venue v ON v.name = i.venue
  WHERE i.tenant_id = t.id AND i.phase = 'unknown' AND i.changed_at + v.escalate_after_ms * interval '1 ms' <= now()
    AND ($2::text IS NULL OR i.venue = $2)
    AND ($3::text IS NULL OR (i.ref, i.tenant_id) IN (SELECT ref, tenant_id FROM assignment WHERE operator = $3))
    AND i.seq > coalesce($4::bigint, -1)
  ORDER BY i.seq LIMIT $5) e
ORDER BY e.seq LIMIT $5
