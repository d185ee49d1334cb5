-- A page of the escalations of the tenants $1. Each of the venue $2, the kind $3, the assignee $4, the refs $5 and the
-- latest time of escalation $6 narrows it, if it is given.
SELECT e.tenant_id AS "tenant_id!", e.ref AS "reference!", e.venue AS "venue!", e.place AS "place!"
FROM unnest($1::int[]) t (id), LATERAL (
  SELECT tenant_id, ref, venue, place FROM escalation
  WHERE tenant_id = t.id AND ($2::text IS NULL OR venue = $2) AND ($3::text IS NULL OR kind::text = $3)
    AND ($4::text IS NULL OR assignee = $4) AND ($5::uuid[] IS NULL OR ref = ANY ($5))
    AND ($6::timestamptz IS NULL OR escalated_at <= $6) AND ($7::bigint IS NULL OR place > $7)
  ORDER BY place LIMIT $8) e
ORDER BY e.place LIMIT $8
