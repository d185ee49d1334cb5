-- How many escalations `list_escalations.sql` has in all its pages.
SELECT coalesce(sum(count), 0)::bigint AS "total!" FROM unnest($1::int[]) t (id), LATERAL (
  SELECT count(*) FROM intent i JOIN venue v ON v.name = i.venue
  WHERE i.tenant_id = t.id AND i.phase = 'unknown' AND i.changed_at + v.escalate_after_ms * interval '1 ms' <= now()
    AND ($2::text IS NULL OR i.venue = $2)
    AND ($3::text IS NULL OR (i.ref, i.tenant_id) IN (SELECT ref, tenant_id FROM assignment WHERE operator = $3))) e
