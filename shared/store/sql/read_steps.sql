SELECT at, state::text AS "state!", claim_epoch, basis, venue_version, fill_id, fill_quantity::text, fill_price::text
FROM step WHERE (ref, tenant_id) = ($1, $2) AND revision <= $3 ORDER BY revision
