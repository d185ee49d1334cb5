INSERT INTO outbox (topic, tenant_id, lanes, body)
SELECT
  unnest($1::text[]) AS topic,
  unnest($2::int[]) AS tenant_id,
  unnest($3::text[])::bigint[] AS lanes,
  unnest($4::text[]) AS body
RETURNING id
