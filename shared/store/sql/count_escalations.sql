-- How many escalations `list_escalations.sql` has in all its pages.
SELECT coalesce(sum(count), 0)::bigint AS "total!" FROM unnest($1::int[]) t (id), LATERAL (
  SELECT count(*) FROM escalation
  WHERE tenant_id = t.id AND ($2::text IS NULL OR venue = $2) AND ($3::text IS NULL OR kind::text = $3)
    AND ($4::text IS NULL OR assignee = $4)) e
