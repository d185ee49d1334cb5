-- The intents and their money. The shape is chosen for speed: the usual steps of an order are updates
-- in place of one row, and the outbox, the events and the timers have a row for each batch, not each
-- order. There are no foreign keys here, as each would cost a look-up for every order.

CREATE TYPE intent_kind AS ENUM ('place', 'cancel', 'amend', 'cancel_all');
CREATE TYPE order_side AS ENUM ('buy', 'sell');
CREATE TYPE intent_state AS ENUM (
  'RECEIVED', 'DISPATCHING', 'UNKNOWN',
  'VENUE_CONFIRMED_LIVE', 'VENUE_CONFIRMED_PARTIAL', 'VENUE_CONFIRMED_FILLED', 'VENUE_CONFIRMED_CANCELED',
  'VENUE_CONFIRMED_APPLIED', 'VENUE_REJECTED', 'REJECTED_PRE_DISPATCH', 'NOT_ACCEPTED_FENCED');

-- domain::Intent explains the columns.
CREATE TABLE intent (
  ref uuid NOT NULL,
  seq bigint NOT NULL,
  received_at timestamptz NOT NULL,
  tenant_id integer NOT NULL,
  kind intent_kind NOT NULL,
  account_key uuid,
  target uuid,
  deadline timestamptz,
  side order_side,
  erased boolean NOT NULL DEFAULT false,
  intent_id text,
  account text,
  instrument text,
  venue text,
  payload_hash bytea,
  payload text,

  state intent_state NOT NULL,
  -- The state, except that RECEIVED stands for all of in transit and open. The indexes use it in place
  -- of the state, so that a claim, a permit, an acknowledgment and a partial fill touch no index.
  shelf intent_state NOT NULL,
  revision integer NOT NULL,
  permit_journal integer,
  permit_at timestamptz,
  changed_at timestamptz NOT NULL,
  due_at timestamptz,
  venue_version bigint,
  doomed boolean NOT NULL,
  claims timestamptz[] NOT NULL,
  unfiled_basis text,
  hold numeric NOT NULL,
  traceparent text,
  progress text,
  -- Invariant 1: the ref is a keyed hash of the intent id.
  PRIMARY KEY (ref, tenant_id)
) WITH (fillfactor = 40);
CREATE INDEX intent_by_account ON intent (account_key, shelf, seq);
CREATE INDEX intent_by_tenant ON intent (tenant_id, shelf, seq);

-- No plan depends on these, and sorting a sample of each would hold up orders at every ANALYZE.
ALTER TABLE intent ALTER intent_id SET STATISTICS 0, ALTER account SET STATISTICS 0, ALTER payload SET STATISTICS 0,
  ALTER payload_hash SET STATISTICS 0, ALTER claims SET STATISTICS 0, ALTER progress SET STATISTICS 0,
  ALTER hold SET STATISTICS 0, ALTER traceparent SET STATISTICS 0;

CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '%', TG_ARGV[0];
END $$;

CREATE TRIGGER identity_is_for_ever BEFORE UPDATE OF ref, tenant_id, payload_hash OR DELETE OR TRUNCATE ON intent
  EXECUTE FUNCTION refuse('an intent keeps its identity and its hash for ever');

-- Each transaction takes a block, and numbers its new intents within it.
CREATE SEQUENCE intent_block INCREMENT 1048576 MINVALUE 0;

-- History beyond what the intent's own row shows. Every fill is here, once.
CREATE TABLE step (
  ref uuid NOT NULL,
  tenant_id integer NOT NULL,
  revision integer NOT NULL,
  at timestamptz NOT NULL,
  state intent_state NOT NULL,
  claim_epoch integer NOT NULL,
  venue_version bigint,
  basis text NOT NULL,
  fill_id text,
  fill_quantity numeric,
  fill_price numeric,
  PRIMARY KEY (ref, tenant_id, revision)
);
CREATE UNIQUE INDEX fill_once ON step (ref, tenant_id, fill_id) WHERE fill_id IS NOT NULL;

CREATE TABLE balance (
  account_key uuid NOT NULL,
  tenant_id integer NOT NULL,
  asset text NOT NULL,
  total numeric NOT NULL,
  held numeric NOT NULL,
  PRIMARY KEY (account_key, tenant_id, asset)
) WITH (fillfactor = 30);

CREATE TABLE position (
  tenant_id integer NOT NULL,
  account_key uuid NOT NULL,
  instrument text NOT NULL,
  net_quantity numeric NOT NULL,
  -- The sum of approved adjustments, which net_quantity includes.
  adjusted numeric NOT NULL DEFAULT 0,
  changed_at timestamptz NOT NULL,
  PRIMARY KEY (tenant_id, account_key, instrument)
) WITH (fillfactor = 50);

-- An index on intent.due_at, kept by the batch: whoever sets that column adds a row here.
CREATE TABLE watch (
  id bigint GENERATED ALWAYS AS IDENTITY,
  due_at timestamptz NOT NULL,
  tenant_id integer NOT NULL,
  refs uuid[] NOT NULL,
  PRIMARY KEY (due_at, id)
);

CREATE TABLE outbox (
  id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  at timestamptz NOT NULL DEFAULT now(),
  topic text NOT NULL,
  -- These two are set on the events topic only.
  tenant_id integer,
  lanes bigint[],
  -- A JSON array of envelopes.
  body text NOT NULL
) WITH (toast_tuple_target = 8160, vacuum_truncate = false, toast.vacuum_truncate = false);

-- What client streams resume from. The relay numbers a row after its commit, because the order of a
-- sequence is not the order of commits (invariant 8).
CREATE TABLE event (
  seq bigint PRIMARY KEY,
  at timestamptz NOT NULL,
  tenant_id integer NOT NULL,
  lanes bigint[] NOT NULL,
  body text NOT NULL
) WITH (toast_tuple_target = 8160);
CREATE INDEX event_by_tenant ON event (tenant_id, seq);
CREATE TABLE event_counter (is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row), last bigint NOT NULL);
INSERT INTO event_counter (last) VALUES (0);

-- Compression would cost more than these short-lived or rarely read bytes do.
ALTER TABLE outbox ALTER body SET STORAGE EXTERNAL, ALTER lanes SET STORAGE EXTERNAL;
ALTER TABLE event ALTER body SET STORAGE EXTERNAL, ALTER lanes SET STORAGE EXTERNAL;
-- So would their statistics.
ALTER TABLE outbox ALTER body SET STATISTICS 0, ALTER lanes SET STATISTICS 0;
ALTER TABLE event ALTER body SET STATISTICS 0, ALTER lanes SET STATISTICS 0;
ALTER TABLE watch ALTER refs SET STATISTICS 0;

-- How far a journal's feed is recorded. See protocol::topics::FeedPosition.
CREATE TABLE feed (
  venue text NOT NULL,
  journal integer NOT NULL,
  after bigint NOT NULL DEFAULT 0,
  skip integer NOT NULL DEFAULT 0,
  -- Where the latest gap began, until an audit has made up for it.
  gap_after bigint,
  PRIMARY KEY (venue, journal)
);

-- Work that one replica does at a time. Safety never rests on a lease.
CREATE TABLE lease (
  name text PRIMARY KEY,
  holder uuid NOT NULL,
  until timestamptz NOT NULL
);

CREATE TABLE incident (
  id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  kind text NOT NULL,
  cause text NOT NULL,
  venue text,
  tenant_id integer,
  ref uuid,
  detail text NOT NULL,
  evidence text,
  opened_at timestamptz NOT NULL DEFAULT now(),
  resolved_at timestamptz,
  UNIQUE (kind, cause)
);
CREATE INDEX incident_unresolved ON incident (id) WHERE resolved_at IS NULL;
CREATE INDEX incident_by_ref ON incident (ref);

CREATE VIEW capped_tenant AS
SELECT id FROM tenant
WHERE EXISTS (SELECT FROM intent WHERE tenant_id = tenant.id AND shelf = 'UNKNOWN' OFFSET tenant.max_unknown - 1);

-- How far through a tenant's events each retention clock has come.
CREATE TABLE expiry (
  tenant_id integer NOT NULL,
  of_audit_detail boolean NOT NULL,
  seq bigint NOT NULL DEFAULT 0,
  PRIMARY KEY (tenant_id, of_audit_detail)
);

-- A payload or a venue's record, less its account's name and the ids that a client chose.
CREATE FUNCTION without_names(document text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(document, '"(account|target|replaces)"\s*:\s*"(\\.|[^"\\])*"', '"\1":"erased"', 'g');
