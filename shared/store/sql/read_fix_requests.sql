-- The requests at the venue $1 with the ClOrdIDs $2 or of the intents in $3 and $4, and the orders that they are about.
WITH named AS MATERIALIZED (
  SELECT r.* FROM unnest($2::text[]) k (id) JOIN fix_request r ON r.cl_ord_id = k.id
  UNION ALL
  SELECT r.* FROM unnest($3::int[], $4::uuid[]) k (tenant_id, ref) JOIN fix_request r USING (tenant_id, ref)
), with_orders AS MATERIALIZED (
  SELECT * FROM named UNION ALL SELECT o.* FROM named JOIN fix_request o ON o.cl_ord_id = named.order_id
)
SELECT cl_ord_id AS "cl_ord_id!", tenant_id, ref AS reference, (SELECT name FROM tenant WHERE id = tenant_id) AS tenant,
  payload_hash, account AS "account!", state AS "state!", messages
FROM with_orders WHERE venue = $1
