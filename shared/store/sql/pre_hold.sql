-- Locks balances by adding to what they hold, and returns what was available in each before that.
UPDATE balance b SET held = b.held + k.amount
FROM (SELECT unnest($1::int[]) AS tenant_id, unnest($2::uuid[]) AS account_key, unnest($3::text[]) AS asset,
        unnest($4::text[])::numeric AS amount) k
WHERE (b.account_key, b.tenant_id, b.asset) = (k.account_key, k.tenant_id, k.asset)
RETURNING b.tenant_id, b.account_key, b.asset, (b.total - b.held + k.amount)::text AS "available!"
