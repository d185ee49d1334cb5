INSERT INTO reference_price (tenant_id, instrument, price, at)
SELECT $1, unnest($2::text[]), unnest($3::text[])::numeric, now()
ON CONFLICT (tenant_id, instrument) DO UPDATE SET price = excluded.price, at = excluded.at
RETURNING at
