SELECT s.tenant_id, s.ref AS reference, s.fill_id AS "fill_id!", s.fill_quantity::text AS "quantity!",
  s.fill_price::text AS "price!"
FROM unnest($1::int[], $2::uuid[], $3::text[]) k (tenant_id, ref, fill_id) JOIN step s USING (tenant_id, ref, fill_id)
