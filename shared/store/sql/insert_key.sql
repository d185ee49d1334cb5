-- A key with this digest, new or not. A key for one account also keeps that account's name.
WITH inserted AS (
  INSERT INTO api_key (digest, tenant_id, can_trade, label, account_key, expires_at) VALUES ($1, $2, $3, $4, $5, $7)
  ON CONFLICT (digest) DO NOTHING RETURNING id
), named AS (
  INSERT INTO account (account_key, tenant_id, name) SELECT $5, $2, $6 WHERE $6::text IS NOT NULL ON CONFLICT DO NOTHING
)
SELECT coalesce((TABLE inserted), (SELECT id FROM api_key WHERE digest = $1)) AS "id!", EXISTS (TABLE inserted) AS "is_new!"
