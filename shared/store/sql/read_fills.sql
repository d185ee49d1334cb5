-- The primary key also begins with the order, and would read all of its steps. Asking for the first fill from this id
-- on, in the order of `fill_once`, leaves the planner that index alone.
SELECT s.tenant_id, s.ref AS reference, s.fill_id AS "fill_id!", s.fill_quantity::text AS "quantity!",
  s.fill_price::text AS "price!"
FROM unnest($1::int[], $2::uuid[], $3::text[]) k (tenant_id, ref, fill_id), LATERAL (
  SELECT * FROM step WHERE (ref, tenant_id) = (k.ref, k.tenant_id) AND fill_id >= k.fill_id ORDER BY fill_id LIMIT 1) s
WHERE s.fill_id = k.fill_id
