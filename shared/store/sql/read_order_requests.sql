-- The first $8 cancels and amends of an order, between the keys ($4, $5) and ($6, $7). Each has the order's account, $3,
-- unless a venue's record has moved the order since.
SELECT ref FROM intent
WHERE target = $2 AND tenant_id + 0 = $1 AND (account_key IS NULL OR account_key::text = $3::uuid::text) AND ref <> $2
  AND (received_at, seq) > ($4, $5) AND (received_at, seq) < ($6, $7)
ORDER BY received_at, seq LIMIT $8
