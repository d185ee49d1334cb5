SELECT tenant_id, ref AS reference, fill_id AS "fill_id!", fill_quantity::text AS "quantity!", fill_price::text AS "price!"
FROM unnest($1::int[], $2::uuid[]) k (wanted_tenant, wanted_ref)
  JOIN step ON (ref, tenant_id) = (wanted_ref, wanted_tenant) AND fill_id IS NOT NULL
