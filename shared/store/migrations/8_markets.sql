-- Markets state their assets and limits, orders have tags, and accounts get limits, halts and dead man's switches.

-- domain::Market explains the columns.
ALTER TABLE market
  ADD symbol text,
  ADD base text,
  ADD quote text,
  ADD multiplier numeric NOT NULL DEFAULT 1 CHECK (multiplier > 0),
  ADD settlement text NOT NULL DEFAULT 'spot' CHECK (settlement IN ('spot', 'external')),
  ADD earlier_contracts jsonb NOT NULL DEFAULT '[]',
  ADD min_notional numeric,
  ADD max_notional numeric,
  ADD max_quantity numeric,
  ADD price_band numeric;

-- The first release held funds and booked fills for an order of a venue's own making even in a market that the tenant
-- did not have. Releasing such a hold or reversing such a fill now takes a market, so it gets a disabled one.
INSERT INTO market (tenant_id, instrument, venue, tick, lot, enabled)
SELECT tenant_id, instrument, min(venue), 1e-18, 1e-18, false FROM intent
WHERE (hold > 0 OR (tenant_id, instrument) IN (SELECT tenant_id, instrument FROM position))
  AND instrument LIKE '_%-_%' AND venue IS NOT NULL
GROUP BY tenant_id, instrument
ON CONFLICT DO NOTHING;

UPDATE market SET base = split_part(instrument, '-', 1), quote = substr(instrument, strpos(instrument, '-') + 1);
ALTER TABLE market ALTER base SET NOT NULL, ALTER quote SET NOT NULL;

-- It is no part of the catalog, since it changes all the time.
CREATE TABLE reference_price (
  tenant_id integer NOT NULL,
  instrument text NOT NULL,
  price numeric NOT NULL CHECK (price > 0),
  at timestamptz NOT NULL,
  PRIMARY KEY (tenant_id, instrument)
) WITH (fillfactor = 50);

-- What a venue has declared, and what an order needs of it (domain::Feature).
ALTER TABLE venue ADD features text[] NOT NULL DEFAULT '{}';
ALTER TABLE intent ADD features text[], ADD tag text;
ALTER TABLE intent ALTER features SET STATISTICS 0;
CREATE INDEX intent_by_tag ON intent (tenant_id, tag, phase, received_at, seq) WHERE tag IS NOT NULL;

CREATE OR REPLACE FUNCTION without_names(document text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(
  document, '"(account|target|replaces|tag)"\s*:\s*("(\\.|[^"\\])*"|-?[0-9][-+.0-9e]*)', '"\1":"erased"', 'gi');

ALTER TABLE tenant
  ADD max_open_orders integer CHECK (max_open_orders > 0),
  ADD orders_per_second_per_account integer CHECK (orders_per_second_per_account > 0);

-- domain::Usage explains the columns. An account with no row has its orders counted afresh, so the table need not
-- survive a crash.
CREATE UNLOGGED TABLE account_usage (
  account_key uuid NOT NULL,
  tenant_id integer NOT NULL,
  open_orders integer,
  rate_used_until bigint NOT NULL,
  PRIMARY KEY (account_key, tenant_id)
) WITH (fillfactor = 30);

-- A row can now also halt one account. It has the name only for as long as the halt is in force.
ALTER TABLE halt ADD account_key uuid, ADD account text,
  ADD CHECK ((account_key IS NULL) = (account IS NULL) AND (account IS NULL OR (venue, instrument) IS NULL));
DROP INDEX halt_once;
CREATE UNIQUE INDEX halt_once ON halt (coalesce(venue, ''), coalesce(tenant_id, 0), coalesce(instrument, ''))
  WHERE account_key IS NULL;
CREATE UNIQUE INDEX account_halt_once ON halt (tenant_id, account_key) WHERE account_key IS NOT NULL;

-- A row is deleted in the transaction that issues its cancel_all, so it fires once.
CREATE TABLE dead_mans_switch (
  account_key uuid NOT NULL,
  tenant_id integer NOT NULL,
  -- Empty for a switch that covers all of the account's orders.
  tag text NOT NULL,
  account text NOT NULL,
  fires_at timestamptz NOT NULL,
  -- When the reconciler next looks at it. A renewal leaves this alone, so it changes no index.
  check_at timestamptz NOT NULL CHECK (check_at <= fires_at),
  PRIMARY KEY (account_key, tenant_id, tag)
) WITH (fillfactor = 30);
CREATE INDEX dead_mans_switch_by_time ON dead_mans_switch (check_at);
