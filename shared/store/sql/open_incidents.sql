-- A cause that already has an incident opens none.
INSERT INTO incident (kind, cause, venue, tenant_id, ref, detail, evidence)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[], $4::int[], $5::uuid[], $6::text[], $7::text[])
ON CONFLICT (kind, cause) DO NOTHING RETURNING kind
