INSERT INTO venue_order (venue_order_id, tenant_id, ref)
SELECT
  unnest($1::text[]) AS venue_order_id,
  unnest($2::int[]) AS tenant_id,
  unnest($3::uuid[]) AS ref
