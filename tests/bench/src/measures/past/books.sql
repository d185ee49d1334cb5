-- All that the intents of the past have left in other tables. The services must be stopped.

INSERT INTO entry (at, tenant_id, kind, account_key, assets, amounts)
SELECT min(at) - interval '1 s', tenant_id, 'funding', account_key, '{USD}', '{1000000}' FROM past
GROUP BY tenant_id, account_key;

-- One fill in a thousand is booked an hour after the venue made it.
INSERT INTO entry (at, tenant_id, kind, account_key, ref, venue_at, side, instrument, fill_id, quantity, price, notional,
  assets, amounts, fees)
SELECT at, tenant_id, 'trade', account_key, ref, at - CASE n % 1000 WHEN 0 THEN interval '1 hour' ELSE '5 ms' END,
  side, instrument, 'T' || n, quantity, price, notional, ARRAY[base, 'USD'],
  CASE side WHEN 'buy' THEN ARRAY[quantity, -notional] ELSE ARRAY[-quantity, notional] END, ARRAY[0, fee]
FROM past WHERE phase = 'filled';

INSERT INTO step (ref, tenant_id, revision, at, state, claim_epoch, venue_version, basis, fill_id, fill_quantity, fill_price)
SELECT ref, tenant_id, 3, at, 'VENUE_CONFIRMED_FILLED', 1, 1, 'venue_answer', 'T' || n, quantity, price
FROM past WHERE phase = 'filled' ORDER BY ref;

INSERT INTO balance (account_key, tenant_id, asset, total, held)
SELECT account_key, tenant_id, asset, sum(amount), 0 FROM entry_amount GROUP BY account_key, tenant_id, asset
ON CONFLICT (account_key, tenant_id, asset) DO UPDATE SET total = excluded.total;

INSERT INTO position (tenant_id, account_key, instrument, net_quantity, changed_at)
SELECT tenant_id, account_key, instrument, sum(CASE side WHEN 'buy' THEN quantity ELSE -quantity END), max(at)
FROM past WHERE phase = 'filled' GROUP BY tenant_id, account_key, instrument;

-- Every tenth intent gets a row of events, and those that exist are numbered after them.
UPDATE event SET seq = -seq;
UPDATE event SET seq = :intents / 10 - seq;
UPDATE event_counter SET last = last + :intents / 10;
INSERT INTO event (seq, at, tenant_id, lanes, body)
SELECT 1 + n / 10, at, tenant_id, ARRAY[lane], format(
  '[{"lane":%s,"message":{"tenant":"bench","ref":"%s","account_key":"%s","received_at":%s,"revision":3,'
  '"state":"VENUE_CONFIRMED_FILLED"}}]', lane, replace(ref::text, '-', ''), replace(account_key::text, '-', ''), to_json(at))
FROM past, LATERAL (SELECT ('x' || left(account_key::text, 8))::bit(32)::bigint AS lane) its WHERE n % 10 = 0;
