-- Entries (invariant 14), transfers, the trail of an order, and the indexes for listings.

CREATE TYPE entry_kind AS ENUM ('opening', 'funding', 'transfer', 'adjustment', 'trade', 'reversal', 'unreported');

-- domain::Entry. A fill and the movements that it causes share a row, so a fill costs one insert.
CREATE TABLE entry (
  -- When it was written, which is after the locks on its order were taken.
  at timestamptz NOT NULL,
  id bigint GENERATED ALWAYS AS IDENTITY,
  tenant_id integer NOT NULL,
  kind entry_kind NOT NULL,
  account_key uuid NOT NULL,
  -- domain::Execution, in an order's entry.
  ref uuid,
  venue_at timestamptz,
  side order_side,
  instrument text COLLATE "C",
  fill_id text,
  quantity numeric,
  price numeric,
  notional numeric,
  -- These three run in parallel. `amounts` is null in a fill from before the upgrade, whose money is in the opening.
  assets text[] COLLATE "C" NOT NULL,
  amounts numeric[],
  fees numeric[],
  PRIMARY KEY (tenant_id, kind, at, id)
);
ALTER TABLE entry ALTER fill_id SET STATISTICS 0, ALTER amounts SET STATISTICS 0, ALTER fees SET STATISTICS 0;

-- Only retention deletes an entry, and adds it to the account's opening.
CREATE TRIGGER append_only BEFORE UPDATE OR TRUNCATE ON entry EXECUTE FUNCTION refuse('an entry is never changed');

-- What each entry adds to a balance.
CREATE VIEW entry_amount AS
SELECT tenant_id, account_key, kind, at, asset, amount - coalesce(fee, 0) AS amount
FROM entry, unnest(assets, amounts, fees) part (asset, amount, fee) WHERE amounts IS NOT NULL;

-- The only place where an entry's account has a name. Erasure deletes the row.
CREATE TABLE account (
  account_key uuid NOT NULL,
  tenant_id integer NOT NULL,
  name text NOT NULL,
  -- It was in use then. Retention moves this on when it finds a later entry.
  used_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (account_key, tenant_id)
);
CREATE INDEX account_by_use ON account (tenant_id, used_at);
ALTER TABLE account ALTER name SET STATISTICS 0;

-- As in `funding`, the id and the accounts are keyed hashes.
CREATE TABLE transfer (
  transfer_key uuid NOT NULL,
  tenant_id integer NOT NULL,
  from_key uuid NOT NULL,
  to_key uuid NOT NULL,
  asset text NOT NULL,
  amount numeric NOT NULL CHECK (amount > 0),
  PRIMARY KEY (transfer_key, tenant_id)
);

ALTER TABLE intent
  ADD expired boolean NOT NULL DEFAULT false,
  -- domain::Actor, as JSON.
  ADD actor text,
  -- An index with `state` in it would change at every step, and one with this changes only at the first fill.
  ADD is_partly_filled boolean NOT NULL DEFAULT false;
ALTER TABLE intent ALTER actor SET STATISTICS 0;
UPDATE intent SET is_partly_filled = true WHERE state = 'VENUE_CONFIRMED_PARTIAL';
UPDATE intent i SET expired = true
WHERE erased AND payload IS NULL AND NOT EXISTS (SELECT FROM step WHERE (ref, tenant_id) = (i.ref, i.tenant_id));

INSERT INTO account
SELECT account_key, tenant_id, min(account), max(changed_at) FROM intent
WHERE account IS NOT NULL AND (account_key, tenant_id) IN (SELECT account_key, tenant_id FROM balance)
GROUP BY account_key, tenant_id;

INSERT INTO entry (at, tenant_id, kind, account_key, assets, amounts)
SELECT now(), tenant_id, 'opening', account_key, array_agg(asset ORDER BY asset), array_agg(total ORDER BY asset)
FROM balance GROUP BY tenant_id, account_key;

-- Each order that has traded, with what its stored fills leave unexplained.
CREATE UNLOGGED TABLE traded AS
SELECT tenant_id, ref, account_key, instrument, side, changed_at, venue_version, (stated ->> 'at')::timestamptz AS venue_at,
  (stated ->> 'filled_quantity')::numeric - fills.quantity AS quantity,
  (stated ->> 'filled_notional')::numeric - fills.notional AS notional,
  fills.count AS fills, charged.assets, charged.fees
FROM intent i JOIN market USING (tenant_id, instrument),
  LATERAL (SELECT replace(progress, '\u0000', '\u0020')::jsonb -> 'acknowledgment' AS stated OFFSET 0) parsed,
  LATERAL (
    SELECT count(*), coalesce(sum(fill_quantity), 0) AS quantity, coalesce(sum(fill_quantity * fill_price), 0) AS notional
    FROM step WHERE (ref, tenant_id) = (i.ref, i.tenant_id) AND fill_id IS NOT NULL) fills,
  LATERAL (
    SELECT coalesce(array_agg(key), '{}') AS assets, array_agg(value::numeric) AS fees
    FROM jsonb_each_text(stated -> 'fees') WHERE value::numeric <> 0) charged
WHERE kind = 'place' AND venue_version IS NOT NULL AND account_key IS NOT NULL AND side IS NOT NULL AND NOT expired
  AND (fills.count > 0 OR (stated ->> 'filled_quantity')::numeric <> 0 OR charged.fees IS NOT NULL);

-- Only an order's total fees were stored. They go to its fill if that is its only trade, and otherwise to the rest.
INSERT INTO entry (at, tenant_id, kind, account_key, ref, venue_at, side, instrument, fill_id, quantity, price, notional,
  assets, fees)
SELECT s.at, tenant_id, 'trade', account_key, ref, CASE WHEN s.venue_version = o.venue_version THEN venue_at ELSE s.at END,
  side, instrument, fill_id, fill_quantity, fill_price, fill_quantity * fill_price,
  CASE WHEN (fills, quantity) = (1, 0) THEN assets ELSE '{}' END, CASE WHEN (fills, quantity) = (1, 0) THEN fees END
FROM traded o JOIN step s USING (tenant_id, ref) WHERE fill_id IS NOT NULL ORDER BY s.at, revision;
UPDATE traded SET assets = '{}', fees = NULL WHERE (fills, quantity) = (1, 0);

INSERT INTO entry (at, tenant_id, kind, account_key, ref, venue_at, side, instrument, quantity, price, notional, assets, fees)
SELECT changed_at, tenant_id, CASE WHEN quantity < 0 THEN 'reversal' ELSE 'unreported' END::entry_kind, account_key, ref,
  venue_at, side, instrument, quantity, trunc(notional / nullif(quantity, 0), 18), notional, assets, fees
FROM traded WHERE quantity <> 0 OR notional <> 0 OR fees IS NOT NULL;

UPDATE intent i
SET progress = format('{"unreported":{"quantity":"%s","notional":"%s"},', quantity, notional) || substr(progress, 2)
FROM traded o WHERE (i.ref, i.tenant_id) = (o.ref, o.tenant_id) AND quantity > 0;
DROP TABLE traded;

CREATE INDEX entry_by_account ON entry (account_key, kind, at, id);
CREATE INDEX entry_by_order ON entry (ref, at, id) WHERE ref IS NOT NULL;
-- A listing that has a market or an asset asks for `tenant_id + 0`, so that the primary key cannot serve it.
CREATE INDEX entry_by_market ON entry (instrument, (tenant_id + 0), kind, at, id) WHERE instrument IS NOT NULL;
-- An index on a whole array has no order. A fill has two assets, or three with a fee's, and an opening any number.
CREATE INDEX entry_by_asset_1 ON entry ((assets[1]), (tenant_id + 0), kind, at, id) WHERE cardinality(assets) >= 1;
CREATE INDEX entry_by_asset_2 ON entry ((assets[2]), (tenant_id + 0), kind, at, id) WHERE cardinality(assets) >= 2;
CREATE INDEX entry_by_asset_3 ON entry ((assets[3]), (tenant_id + 0), kind, at, id) WHERE cardinality(assets) >= 3;
CREATE INDEX entry_with_more_assets ON entry ((tenant_id + 0), kind, at, id) WHERE cardinality(assets) >= 4;
-- Fills are filtered by the venue's time and listed by the ledger's. These are the few whose two times lie far apart.
CREATE INDEX entry_booked_late ON entry (tenant_id, venue_at, at)
  WHERE at - venue_at NOT BETWEEN interval '-2 s' AND interval '2 s';

CREATE INDEX intent_by_market ON intent (instrument COLLATE "C", tenant_id, phase, received_at, seq);
CREATE INDEX intent_by_kind ON intent (kind, tenant_id, phase, received_at, seq) WHERE kind <> 'place';
CREATE INDEX intent_partly_filled ON intent (tenant_id, received_at, seq) WHERE is_partly_filled;
CREATE INDEX intent_by_target ON intent (target, received_at, seq) WHERE target IS NOT NULL;
CREATE INDEX event_by_time ON event (tenant_id, at);
