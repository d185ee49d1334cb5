SELECT tenant_id, instrument, price::text AS "price!", at
FROM unnest($1::int[], $2::text[]) k (wanted_tenant, wanted_instrument)
  JOIN reference_price ON (tenant_id, instrument) = (wanted_tenant, wanted_instrument)
