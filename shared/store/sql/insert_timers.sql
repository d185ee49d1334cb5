INSERT INTO watch (due_at, tenant_id, refs)
SELECT
  unnest($1::timestamptz[]) AS due_at,
  unnest($2::int[]) AS tenant_id,
  unnest($3::text[])::uuid[] AS refs
