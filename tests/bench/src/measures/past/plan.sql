-- A row for each of :intents closed intents, which are four seconds apart and end an hour ago. Of every ten, eight are
-- filled orders, each buy followed by its sale, and the last two are an order and its cancel. The rare market has 300
-- intents in a ledger of any size, and the uncommon one has one in 200.
CREATE UNLOGGED TABLE past AS
WITH trader AS MATERIALIZED (
  SELECT array_agg(account_key ORDER BY name) AS keys, array_agg(name ORDER BY name) AS names, tenant_id
  FROM account GROUP BY tenant_id
)
SELECT n, md5(n::text)::uuid AS ref, now() - interval '1 hour' - (:intents - n) * interval '4 s' AS at, tenant_id,
  keys[number] AS account_key, names[number] AS account, base, base || '-USD' AS instrument,
  CASE WHEN n % 2 = 0 OR n % 10 = 9 THEN 'buy' ELSE 'sell' END::order_side AS side,
  CASE n % 10 WHEN 8 THEN 'canceled' WHEN 9 THEN 'applied' ELSE 'filled' END::intent_phase AS phase,
  quantity, price, quantity * price AS notional, round(quantity * price / 1000, 2) AS fee
FROM trader, generate_series(0, :intents - 1) n, LATERAL (
  SELECT 1 + abs(hashint4(n / 2) % :accounts) AS number, (1 + n / 2 % 40) * 0.0125 AS quantity, 63000.50 + n % 997 AS price,
    CASE WHEN n / 10 % (:intents / 300) = 1 THEN 'RARE' WHEN n / 10 % 200 = 3 THEN 'UNCOMMON'
      WHEN n / 10 % 4 = 0 THEN 'ETH' ELSE 'BTC' END AS base) terms
