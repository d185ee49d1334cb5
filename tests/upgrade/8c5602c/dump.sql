SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.intent_kind AS ENUM (
    'place',
    'cancel',
    'amend',
    'cancel_all'
);
CREATE TYPE public.intent_state AS ENUM (
    'RECEIVED',
    'DISPATCHING',
    'UNKNOWN',
    'VENUE_CONFIRMED_LIVE',
    'VENUE_CONFIRMED_PARTIAL',
    'VENUE_CONFIRMED_FILLED',
    'VENUE_CONFIRMED_CANCELED',
    'VENUE_CONFIRMED_APPLIED',
    'VENUE_REJECTED',
    'REJECTED_PRE_DISPATCH',
    'NOT_ACCEPTED_FENCED'
);
CREATE TYPE public.order_side AS ENUM (
    'buy',
    'sell'
);
CREATE FUNCTION public.present_history() RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
  RETURN format('cluster %s, timeline %s',
    (pg_control_system()).system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8));
END $$;
CREATE FUNCTION public.refuse() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE EXCEPTION '%', TG_ARGV[0];
END $$;
CREATE FUNCTION public.renew_catalog_version() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  UPDATE ledger SET catalog_version = gen_random_uuid();
  RETURN NULL;
END $$;
CREATE FUNCTION public.void_gate_results() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF TG_TABLE_NAME = 'venue' THEN
    DELETE FROM gate_result WHERE (tenant_id, instrument) IN (SELECT tenant_id, instrument FROM market WHERE venue = NEW.name);
  ELSE
    DELETE FROM gate_result WHERE (tenant_id, instrument) = (NEW.tenant_id, NEW.instrument);
  END IF;
  RETURN NULL;
END $$;
CREATE FUNCTION public.without_names(document text) RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN regexp_replace(document, '"(account|target|replaces)"\s*:\s*"(\\.|[^"\\])*"'::text, '"\1":"erased"'::text, 'g'::text);
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.accepted_risk (
    tenant_id integer NOT NULL,
    instrument text NOT NULL,
    control integer NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    operator text NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.action (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    operator text NOT NULL,
    verb text NOT NULL,
    tenant_id integer,
    ref uuid,
    incident bigint,
    subject text NOT NULL,
    note text
);
ALTER TABLE public.action ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.action_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.api_key (
    id integer NOT NULL,
    tenant_id integer NOT NULL,
    digest bytea NOT NULL,
    label text NOT NULL,
    can_trade boolean NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
);
ALTER TABLE public.api_key ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.api_key_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.assignment (
    ref uuid NOT NULL,
    tenant_id integer NOT NULL,
    operator text NOT NULL
);
CREATE TABLE public.balance (
    account_key uuid NOT NULL,
    tenant_id integer NOT NULL,
    asset text NOT NULL,
    total numeric NOT NULL,
    held numeric NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE public.intent (
    ref uuid NOT NULL,
    seq bigint NOT NULL,
    received_at timestamp with time zone NOT NULL,
    tenant_id integer NOT NULL,
    kind public.intent_kind NOT NULL,
    account_key uuid,
    target uuid,
    deadline timestamp with time zone,
    side public.order_side,
    erased boolean DEFAULT false NOT NULL,
    intent_id text,
    account text,
    instrument text,
    venue text,
    payload_hash bytea,
    payload text,
    state public.intent_state NOT NULL,
    shelf public.intent_state NOT NULL,
    revision integer NOT NULL,
    permit_journal integer,
    permit_at timestamp with time zone,
    changed_at timestamp with time zone NOT NULL,
    due_at timestamp with time zone,
    venue_version bigint,
    doomed boolean NOT NULL,
    claims timestamp with time zone[] NOT NULL,
    unfiled_basis text,
    hold numeric NOT NULL,
    traceparent text,
    progress text
)
WITH (fillfactor='40');
ALTER TABLE ONLY public.intent ALTER COLUMN intent_id SET STATISTICS 0;
ALTER TABLE ONLY public.intent ALTER COLUMN account SET STATISTICS 0;
ALTER TABLE ONLY public.intent ALTER COLUMN payload_hash SET STATISTICS 0;
ALTER TABLE ONLY public.intent ALTER COLUMN payload SET STATISTICS 0;
ALTER TABLE ONLY public.intent ALTER COLUMN claims SET STATISTICS 0;
ALTER TABLE ONLY public.intent ALTER COLUMN hold SET STATISTICS 0;
ALTER TABLE ONLY public.intent ALTER COLUMN traceparent SET STATISTICS 0;
ALTER TABLE ONLY public.intent ALTER COLUMN progress SET STATISTICS 0;
CREATE TABLE public.tenant (
    id integer NOT NULL,
    name text NOT NULL,
    salt bytea DEFAULT sha256((uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()))) NOT NULL,
    sandbox boolean DEFAULT false NOT NULL,
    enforce_funds boolean DEFAULT true NOT NULL,
    max_unknown integer DEFAULT 1000 NOT NULL,
    orders_per_second integer DEFAULT 100000 NOT NULL,
    cancels_per_second integer DEFAULT 100000 NOT NULL,
    data_owner text,
    on_call_owner text,
    order_state_owner text,
    audit_detail_seconds double precision,
    personal_data_seconds double precision,
    CONSTRAINT tenant_audit_detail_seconds_check CHECK ((audit_detail_seconds > (0)::double precision)),
    CONSTRAINT tenant_personal_data_seconds_check CHECK ((personal_data_seconds > (0)::double precision))
);
CREATE VIEW public.capped_tenant AS
 SELECT tenant.id
   FROM public.tenant
  WHERE (EXISTS ( SELECT
           FROM public.intent
          WHERE ((intent.tenant_id = tenant.id) AND (intent.shelf = 'UNKNOWN'::public.intent_state))
         OFFSET (tenant.max_unknown - 1)));
CREATE TABLE public.gate_result (
    tenant_id integer NOT NULL,
    instrument text NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    operator text NOT NULL,
    controls jsonb NOT NULL,
    failed integer[] NOT NULL
);
CREATE VIEW public.cleared_market AS
 SELECT g.tenant_id,
    g.instrument
   FROM public.gate_result g
  WHERE (g.failed <@ ARRAY( SELECT a.control
           FROM public.accepted_risk a
          WHERE ((a.tenant_id = g.tenant_id) AND (a.instrument = g.instrument))));
CREATE TABLE public.ledger (
    is_only_row boolean DEFAULT true NOT NULL,
    history text NOT NULL,
    lost_because text,
    catalog_version uuid DEFAULT gen_random_uuid() NOT NULL,
    CONSTRAINT ledger_is_only_row_check CHECK (is_only_row)
);
CREATE VIEW public.condition AS
 SELECT ((ledger.history = public.present_history()) AND (ledger.lost_because IS NULL)) AS is_intact,
    ledger.catalog_version
   FROM public.ledger;
CREATE TABLE public.event (
    seq bigint NOT NULL,
    at timestamp with time zone NOT NULL,
    tenant_id integer NOT NULL,
    lanes bigint[] NOT NULL,
    body text NOT NULL
)
WITH (toast_tuple_target='8160');
ALTER TABLE ONLY public.event ALTER COLUMN lanes SET STATISTICS 0;
ALTER TABLE ONLY public.event ALTER COLUMN lanes SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.event ALTER COLUMN body SET STATISTICS 0;
ALTER TABLE ONLY public.event ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE public.event_counter (
    is_only_row boolean DEFAULT true NOT NULL,
    last bigint NOT NULL,
    CONSTRAINT event_counter_is_only_row_check CHECK (is_only_row)
);
CREATE TABLE public.expiry (
    tenant_id integer NOT NULL,
    of_audit_detail boolean NOT NULL,
    seq bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.feed (
    venue text NOT NULL,
    journal integer NOT NULL,
    after bigint DEFAULT 0 NOT NULL,
    skip integer DEFAULT 0 NOT NULL,
    gap_after bigint
);
CREATE TABLE public.funding (
    tenant_id integer NOT NULL,
    funding_key uuid NOT NULL,
    account_key uuid NOT NULL,
    asset text NOT NULL,
    amount numeric NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.halt (
    venue text,
    tenant_id integer,
    instrument text,
    reason text NOT NULL,
    since timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT halt_check CHECK (
CASE
    WHEN (venue IS NULL) THEN (tenant_id IS NOT NULL)
    ELSE ((tenant_id IS NULL) AND (instrument IS NULL))
END)
);
CREATE TABLE public.incident (
    id bigint NOT NULL,
    kind text NOT NULL,
    cause text NOT NULL,
    venue text,
    tenant_id integer,
    ref uuid,
    detail text NOT NULL,
    evidence text,
    opened_at timestamp with time zone DEFAULT now() NOT NULL,
    resolved_at timestamp with time zone,
    resolved_by text,
    resolution text
);
ALTER TABLE public.incident ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.incident_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE SEQUENCE public.intent_block
    START WITH 0
    INCREMENT BY 1048576
    MINVALUE 0
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.lease (
    name text NOT NULL,
    holder uuid NOT NULL,
    until timestamp with time zone NOT NULL
);
CREATE TABLE public.market (
    tenant_id integer NOT NULL,
    instrument text NOT NULL,
    venue text NOT NULL,
    tick numeric NOT NULL,
    lot numeric NOT NULL,
    fee_allowance numeric DEFAULT 0 NOT NULL,
    enabled boolean DEFAULT true NOT NULL,
    CONSTRAINT market_fee_allowance_check CHECK ((fee_allowance >= (0)::numeric)),
    CONSTRAINT market_lot_check CHECK ((lot > (0)::numeric)),
    CONSTRAINT market_tick_check CHECK ((tick > (0)::numeric))
);
CREATE TABLE public.operator (
    name text NOT NULL,
    role text NOT NULL,
    tenants text[],
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    CONSTRAINT operator_role_check CHECK ((role = ANY (ARRAY['read'::text, 'act'::text])))
);
CREATE TABLE public.operator_pass (
    digest bytea NOT NULL,
    token_id integer NOT NULL,
    is_link boolean NOT NULL,
    expires_at timestamp with time zone NOT NULL
);
CREATE TABLE public.operator_token (
    id integer NOT NULL,
    operator text NOT NULL,
    digest bytea NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    revoked_at timestamp with time zone
);
ALTER TABLE public.operator_token ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.operator_token_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    at timestamp with time zone DEFAULT now() NOT NULL,
    topic text NOT NULL,
    tenant_id integer,
    lanes bigint[],
    body text NOT NULL
)
WITH (toast_tuple_target='8160', vacuum_truncate='false', toast.vacuum_truncate='false');
ALTER TABLE ONLY public.outbox ALTER COLUMN lanes SET STATISTICS 0;
ALTER TABLE ONLY public.outbox ALTER COLUMN lanes SET STORAGE EXTERNAL;
ALTER TABLE ONLY public.outbox ALTER COLUMN body SET STATISTICS 0;
ALTER TABLE ONLY public.outbox ALTER COLUMN body SET STORAGE EXTERNAL;
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public."position" (
    tenant_id integer NOT NULL,
    account_key uuid NOT NULL,
    instrument text NOT NULL,
    net_quantity numeric NOT NULL,
    adjusted numeric DEFAULT 0 NOT NULL,
    changed_at timestamp with time zone NOT NULL
)
WITH (fillfactor='50');
CREATE TABLE public.proposal (
    id bigint NOT NULL,
    tenant_id integer NOT NULL,
    ref uuid,
    revision integer,
    incident bigint,
    change text NOT NULL,
    evidence text NOT NULL,
    proposed_by text NOT NULL,
    proposed_at timestamp with time zone DEFAULT now() NOT NULL,
    status text DEFAULT 'pending'::text NOT NULL,
    decided_by text,
    decided_at timestamp with time zone,
    note text,
    CONSTRAINT proposal_status_check CHECK ((status = ANY (ARRAY['pending'::text, 'approved'::text, 'declined'::text]))),
    CONSTRAINT two_people CHECK (((status <> 'approved'::text) OR ((decided_by <> proposed_by) IS TRUE)))
);
ALTER TABLE public.proposal ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.proposal_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.sample (
    at timestamp with time zone NOT NULL,
    series text NOT NULL,
    name text NOT NULL,
    value double precision NOT NULL,
    CONSTRAINT sample_series_check CHECK ((series = ANY (ARRAY['unknown_age'::text, 'link'::text])))
);
CREATE TABLE public.step (
    ref uuid NOT NULL,
    tenant_id integer NOT NULL,
    revision integer NOT NULL,
    at timestamp with time zone NOT NULL,
    state public.intent_state NOT NULL,
    claim_epoch integer NOT NULL,
    venue_version bigint,
    basis text NOT NULL,
    fill_id text,
    fill_quantity numeric,
    fill_price numeric
);
ALTER TABLE public.tenant ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.tenant_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.venue (
    name text NOT NULL,
    url text NOT NULL,
    test_url text,
    token_env text,
    token_file text,
    answer_timeout_ms integer DEFAULT 5000 NOT NULL,
    escalate_after_ms integer DEFAULT 30000 NOT NULL,
    audit_interval_ms integer DEFAULT 30000 NOT NULL,
    can_query boolean DEFAULT false NOT NULL,
    can_fence boolean DEFAULT false NOT NULL,
    can_void boolean DEFAULT false NOT NULL,
    link_up_since timestamp with time zone,
    journal_ids text[] DEFAULT '{}'::text[] NOT NULL,
    journal integer,
    generation text,
    synced_boot timestamp with time zone DEFAULT pg_postmaster_start_time(),
    sync_round integer DEFAULT 0 NOT NULL,
    replaying boolean DEFAULT false NOT NULL
);
CREATE TABLE public.watch (
    id bigint NOT NULL,
    due_at timestamp with time zone NOT NULL,
    tenant_id integer NOT NULL,
    refs uuid[] NOT NULL
);
ALTER TABLE ONLY public.watch ALTER COLUMN refs SET STATISTICS 0;
ALTER TABLE public.watch ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.watch_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
INSERT INTO public._sqlx_migrations VALUES (1, 'catalog', '2027-01-04 21:38:38.998414+00', true, '\xa60838afee8239e2f5830470a0fe26f66540dd599d64ae96dac4b7c7533f767c8aad20af5d62b2724d2d329954104f49', 11078714);
INSERT INTO public._sqlx_migrations VALUES (2, 'intents', '2027-01-04 21:38:39.009951+00', true, '\x52ed3c22b4f2f4b3bc2a7c3bc166f808c888299d572babaa5c0020d69a7e0fbd013ae5a2e2d1bde90f59eab993bec630', 14806620);
INSERT INTO public._sqlx_migrations VALUES (3, 'operators', '2027-01-04 21:38:39.025025+00', true, '\xce5e8e6b675827b007fe51b49657b5c29a6efc9ba4db361d4107c6c5f2bc166de0a3bb2ea3baddf4e675cb2f2bd68fc8', 11553472);
INSERT INTO public._sqlx_migrations VALUES (4, 'gate', '2027-01-04 21:38:39.036815+00', true, '\x8f6a1e165b15888710a0fef1bd0453a13358ae804d0a75988193b82de84d60b1b91c1d578cb914ad2888b15e7407421e', 3311289);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 21:38:39.335994+00', '(database)', 'create_operator', NULL, NULL, NULL, 'alice, who may act on every tenant', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 21:38:39.336779+00', '(database)', 'issue_token', NULL, NULL, NULL, 'token 1 of alice', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 21:38:39.361534+00', '(database)', 'create_operator', NULL, NULL, NULL, 'bob, who may act on acme', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 21:38:39.362221+00', '(database)', 'issue_token', NULL, NULL, NULL, 'token 2 of bob', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 21:38:39.386265+00', '(database)', 'create_operator', NULL, NULL, NULL, 'carol, who may read on every tenant', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 21:38:39.38686+00', '(database)', 'issue_token', NULL, NULL, NULL, 'token 3 of carol', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 21:38:39.651027+00', 'alice', 'fund', 1, NULL, NULL, '1000000 USD, account fccd1f8346a874f46fe34bac8b6e6ac6', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 21:38:39.660598+00', 'alice', 'fund', 1, NULL, NULL, '10 BTC, account fccd1f8346a874f46fe34bac8b6e6ac6', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-04 21:38:39.663612+00', 'alice', 'fund', 1, NULL, NULL, '-0.01 USD, account fccd1f8346a874f46fe34bac8b6e6ac6', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-04 21:38:39.666373+00', 'alice', 'fund', 2, NULL, NULL, '1000 USD, account a71b6126af7ff3defee8f06606ae8d94', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-04 21:38:39.669885+00', 'alice', 'record_gate', 2, NULL, NULL, 'BTC-USD: Go', 'Drilled http://127.0.0.1:31540/test, for http://127.0.0.1:31540');
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-04 21:38:40.381655+00', 'alice', 'erase', 1, NULL, NULL, 'intent 76bda722fce673bf978add99ae29b7cd', 'Asked for.');
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-04 21:38:40.57714+00', 'alice', 'resolve', 1, 'c78903f8-56a2-3a69-0f90-41d001562580', 1, 'incident 1 (order_adopted)', 'A liquidation.');
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-04 21:38:40.790264+00', 'alice', 'propose', 1, 'e56f5ddc-9524-76b7-6fcf-cdc4a8d4d7b2', NULL, 'proposal 1 (fence)', 'Their ticket 1.');
INSERT INTO public.api_key OVERRIDING SYSTEM VALUE VALUES (1, 1, '\xaebbfbe8a9a62bbd06103164a1cd2a6c2ce9cc92bfdc13448179d6a7aa5f32f4', 'router', true, '2027-01-04 21:38:39.238074+00', NULL);
INSERT INTO public.api_key OVERRIDING SYSTEM VALUE VALUES (2, 1, '\x0ebf749a302cdbd8fe8f0721b495810b08deaae6f4763a6561e16bcd8619138f', '', false, '2027-01-04 21:38:39.262108+00', NULL);
INSERT INTO public.api_key OVERRIDING SYSTEM VALUE VALUES (4, 2, '\xba56298a1ed913425576da6948bba0ecdc70c472e7bbd55a16ece9cfd3441ca8', '', true, '2027-01-04 21:38:39.310603+00', NULL);
INSERT INTO public.api_key OVERRIDING SYSTEM VALUE VALUES (3, 1, '\x64673ab2697e9f9432f49f7647da68a409e36faf885e90aa74b23e5ebfc76e85', '', true, '2027-01-04 21:38:39.286306+00', '2027-01-04 21:38:39.410075+00');
INSERT INTO public.balance VALUES ('a71b6126-af7f-f3de-fee8-f06606ae8d94', 2, 'USD', 1000, 0);
INSERT INTO public.balance VALUES ('fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', 1, 'BTC', 10.65, 0.75);
INSERT INTO public.balance VALUES ('fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', 1, 'USD', 964315.591, 90890.80000);
INSERT INTO public.event VALUES (1, '2027-01-04 21:38:39.812379+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"ca0f2fcc5e3d1e2ceee617bfd4bd733a","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:39.680391Z","revision":3,"state":"VENUE_CONFIRMED_FILLED","venue_acknowledgment":{"venue_order_id":"847616849f28566c-1","version":1,"quantity":"0.5","price":"64000.1","filled_quantity":"0.5","filled_notional":"32000","fees":{"USD":"32"},"at":"2027-01-04T21:38:39.803783Z"},"fill":{"fill_id":"T1","quantity":"0.5","price":"64000"}}}]');
INSERT INTO public.event VALUES (2, '2027-01-04 21:38:39.859881+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"fc47d3ebc742f2ef4bccbc91e528fb47","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:39.851123Z","revision":3,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"847616849f28566c-2","version":1,"quantity":"1","price":"70000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:39.858165Z"}}}]');
INSERT INTO public.event VALUES (3, '2027-01-04 21:38:39.912978+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"fc47d3ebc742f2ef4bccbc91e528fb47","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:39.851123Z","revision":4,"state":"VENUE_CONFIRMED_PARTIAL","venue_acknowledgment":{"venue_order_id":"847616849f28566c-2","version":2,"quantity":"1","price":"70000","filled_quantity":"0.25","filled_notional":"17500","fees":{"USD":"17.5"},"at":"2027-01-04T21:38:39.909855Z"},"fill":{"fill_id":"T2","quantity":"0.25","price":"70000"}}}]');
INSERT INTO public.event VALUES (4, '2027-01-04 21:38:39.97248+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"9dc5d747e5668c972170fe87ebe02e2b","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:39.965761Z","revision":3,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"847616849f28566c-3","version":1,"quantity":"1","price":"50000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:39.971058Z"}}}]');
INSERT INTO public.event VALUES (5, '2027-01-04 21:38:40.030252+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"9dc5d747e5668c972170fe87ebe02e2b","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:39.965761Z","revision":4,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"847616849f28566c-3","version":2,"quantity":"1","price":"55000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.028391Z"}}},{"lane":4241301379,"message":{"tenant":"acme","ref":"9d7a9604223111843ffaeeb2b3eb2888","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.022445Z","revision":3,"state":"VENUE_CONFIRMED_APPLIED","venue_acknowledgment":{"version":1,"at":"2027-01-04T21:38:40.028391Z","target":{"venue_order_id":"847616849f28566c-3","version":2,"quantity":"1","price":"55000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.028391Z"}}}}]');
INSERT INTO public.event VALUES (6, '2027-01-04 21:38:40.082864+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"9dc5d747e5668c972170fe87ebe02e2b","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:39.965761Z","revision":5,"state":"VENUE_CONFIRMED_PARTIAL","venue_acknowledgment":{"venue_order_id":"847616849f28566c-3","version":3,"quantity":"1","price":"55000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-04T21:38:40.081061Z"},"fill":{"fill_id":"T3","quantity":"0.5","price":"55000"}}}]');
INSERT INTO public.event VALUES (7, '2027-01-04 21:38:40.09043+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"9dc5d747e5668c972170fe87ebe02e2b","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:39.965761Z","revision":6,"state":"VENUE_CONFIRMED_PARTIAL","venue_acknowledgment":{"venue_order_id":"847616849f28566c-3","version":4,"quantity":"1","price":"45000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-04T21:38:40.089314Z"}}},{"lane":4241301379,"message":{"tenant":"acme","ref":"1c22b61f7bf935d99fd601854c215f8f","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.082556Z","revision":3,"state":"VENUE_CONFIRMED_APPLIED","venue_acknowledgment":{"version":1,"at":"2027-01-04T21:38:40.089314Z","target":{"venue_order_id":"847616849f28566c-3","version":4,"quantity":"1","price":"45000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-04T21:38:40.089314Z"}}}}]');
INSERT INTO public.event VALUES (8, '2027-01-04 21:38:40.147687+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"33b00fbe53ac2fdb22f6b5ec4cb32300","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.140705Z","revision":3,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"847616849f28566c-4","version":1,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.146324Z"}}}]');
INSERT INTO public.event VALUES (9, '2027-01-04 21:38:40.204783+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"33b00fbe53ac2fdb22f6b5ec4cb32300","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.140705Z","revision":4,"state":"VENUE_CONFIRMED_CANCELED","venue_acknowledgment":{"venue_order_id":"847616849f28566c-4","version":2,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.203262Z"}}},{"lane":4241301379,"message":{"tenant":"acme","ref":"6625137d4b82d9b9375c8b05d269dce6","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.198224Z","revision":3,"state":"VENUE_CONFIRMED_APPLIED","venue_acknowledgment":{"version":1,"at":"2027-01-04T21:38:40.203262Z","target":{"venue_order_id":"847616849f28566c-4","version":2,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.203262Z"}}}}]');
INSERT INTO public.event VALUES (10, '2027-01-04 21:38:40.254649+00', 1, '{712365030}', '[{"lane":712365030,"message":{"tenant":"acme","ref":"ca5c39d863d11631f86f179d3d44744b","account_key":"2a75d3e605b4db6c56be6541599b184b","received_at":"2027-01-04T21:38:40.254702Z","revision":2,"state":"VENUE_CONFIRMED_APPLIED"}}]');
INSERT INTO public.event VALUES (11, '2027-01-04 21:38:40.265191+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"4927614973073c2ef289d30512a2889f","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.259228Z","revision":3,"state":"VENUE_REJECTED","venue_acknowledgment":{"version":1,"quantity":"1","price":"65000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.263776Z"},"reason":{"code":"would_cross","message":"a post-only order would trade at once at this price"}}}]');
INSERT INTO public.event VALUES (12, '2027-01-04 21:38:40.315585+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"986892a3b6086bd2a6a1861fd3c8c8fe","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.315649Z","revision":1,"state":"REJECTED_PRE_DISPATCH","reason":{"code":"insufficient_funds","message":"It needs 60060000 USD, and 935400.49 USD is available."}}}]');
INSERT INTO public.event VALUES (13, '2027-01-04 21:38:40.319789+00', 1, '{0}', '[{"lane":0,"message":{"tenant":"acme","ref":"457ab022b8ec4cfae52f6cc18e6384d0","account_key":null,"received_at":"2027-01-04T21:38:40.319829Z","revision":1,"state":"REJECTED_PRE_DISPATCH","reason":{"code":"abandoned","message":"The client abandoned it before it was sent."}}}]');
INSERT INTO public.event VALUES (14, '2027-01-04 21:38:40.330712+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"76bda722fce673bf978add99ae29b7cd","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.324538Z","revision":3,"state":"VENUE_CONFIRMED_FILLED","venue_acknowledgment":{"venue_order_id":"847616849f28566c-5","version":1,"quantity":"0.1","price":"63000","filled_quantity":"0.1","filled_notional":"6399","fees":{"USD":"6.399"},"at":"2027-01-04T21:38:40.329516Z"},"fill":{"fill_id":"T4","quantity":"0.1","price":"63990"}}}]');
INSERT INTO public.event VALUES (15, '2027-01-04 21:38:40.390729+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"d5e306ca9ff0f8fb5237db0e2799b331","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.384262Z","revision":3,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"847616849f28566c-6","version":1,"quantity":"1","price":"30000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.389550Z"}}}]');
INSERT INTO public.event VALUES (16, '2027-01-04 21:38:40.447266+00', 1, '{4241301379}', '[{"lane":4241301379,"trace":{"traceparent":"00-90550aaf4644f25b5dc48b5eae549dbd-90550aaf4644f25b-01","tenant":"acme","ref":"90550aaf4644f25b5dc48b5eae549dbd"},"message":{"tenant":"acme","ref":"90550aaf4644f25b5dc48b5eae549dbd","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.441238Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event VALUES (17, '2027-01-04 21:38:40.456275+00', 1, '{4241301379}', '[{"lane":4241301379,"trace":{"traceparent":"00-90550aaf4644f25b5dc48b5eae549dbd-90550aaf4644f25b-01","tenant":"acme","ref":"90550aaf4644f25b5dc48b5eae549dbd"},"message":{"tenant":"acme","ref":"90550aaf4644f25b5dc48b5eae549dbd","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.441238Z","revision":4,"state":"NOT_ACCEPTED_FENCED","reason":{"code":"fenced","message":"The venue has no record of it, and will refuse it if it arrives."}}}]');
INSERT INTO public.event VALUES (18, '2027-01-04 21:38:40.507605+00', 1, '{4241301379}', '[{"lane":4241301379,"trace":{"traceparent":"00-3a9bfe9dac649651b11ab9c450adfbbd-3a9bfe9dac649651-01","tenant":"acme","ref":"3a9bfe9dac649651b11ab9c450adfbbd"},"message":{"tenant":"acme","ref":"3a9bfe9dac649651b11ab9c450adfbbd","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.499872Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event VALUES (19, '2027-01-04 21:38:40.517183+00', 1, '{4241301379}', '[{"lane":4241301379,"trace":{"traceparent":"00-3a9bfe9dac649651b11ab9c450adfbbd-3a9bfe9dac649651-01","tenant":"acme","ref":"3a9bfe9dac649651b11ab9c450adfbbd"},"message":{"tenant":"acme","ref":"3a9bfe9dac649651b11ab9c450adfbbd","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.499872Z","revision":4,"state":"NOT_ACCEPTED_FENCED","reason":{"code":"fenced","message":"The venue has no record of it, and will refuse it if it arrives."}}}]');
INSERT INTO public.event VALUES (20, '2027-01-04 21:38:40.558938+00', 1, '{4241301379}', '[{"lane":4241301379,"message":{"tenant":"acme","ref":"c78903f856a23a690f9041d001562580","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.559059Z","revision":1,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"847616849f28566c-7","version":1,"quantity":"1","price":"100","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.556946Z"}}}]');
INSERT INTO public.event VALUES (21, '2027-01-04 21:38:40.6031+00', 1, '{4241301379}', '[{"lane":4241301379,"trace":{"traceparent":"00-db042ef23f11753dd41b8ee1f60581b6-db042ef23f11753d-01","tenant":"acme","ref":"db042ef23f11753dd41b8ee1f60581b6"},"message":{"tenant":"acme","ref":"db042ef23f11753dd41b8ee1f60581b6","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.594156Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event VALUES (22, '2027-01-04 21:38:40.663867+00', 1, '{4241301379}', '[{"lane":4241301379,"trace":{"traceparent":"00-ad4f86eb508764a02ebafb89f98399b3-ad4f86eb508764a0-01","tenant":"acme","ref":"ad4f86eb508764a02ebafb89f98399b3"},"message":{"tenant":"acme","ref":"ad4f86eb508764a02ebafb89f98399b3","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.653872Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event VALUES (23, '2027-01-04 21:38:40.723786+00', 1, '{4241301379}', '[{"lane":4241301379,"trace":{"traceparent":"00-e56f5ddc952476b76fcfcdc4a8d4d7b2-e56f5ddc952476b7-01","tenant":"acme","ref":"e56f5ddc952476b76fcfcdc4a8d4d7b2"},"message":{"tenant":"acme","ref":"e56f5ddc952476b76fcfcdc4a8d4d7b2","account_key":"fccd1f8346a874f46fe34bac8b6e6ac6","received_at":"2027-01-04T21:38:40.713533Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event_counter VALUES (true, 23);
INSERT INTO public.expiry VALUES (1, true, 0);
INSERT INTO public.feed VALUES ('sandbox', 1, 17, 0, NULL);
INSERT INTO public.funding VALUES (1, 'c20e59c7-aa1b-1347-9a58-6799f05316b8', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', 'USD', 1000000, '2027-01-04 21:38:39.64896+00');
INSERT INTO public.funding VALUES (1, 'ff76cecc-db03-68a4-eb73-7d1fdd1c75ee', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', 'BTC', 10, '2027-01-04 21:38:39.659573+00');
INSERT INTO public.funding VALUES (1, '2ebdf056-67fc-4e46-c5a9-4030a0ad8e27', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', 'USD', -0.01, '2027-01-04 21:38:39.66313+00');
INSERT INTO public.funding VALUES (2, '7f2cfc6d-64b5-79fa-6cfc-04ecd7a55c8b', 'a71b6126-af7f-f3de-fee8-f06606ae8d94', 'USD', 1000, '2027-01-04 21:38:39.665907+00');
INSERT INTO public.gate_result VALUES (2, 'BTC-USD', '2027-01-04 21:38:39.668549+00', 'alice', '[{"number": 1, "verdict": "go", "evidence": "Seen."}, {"number": 2, "verdict": "go", "evidence": "Seen."}, {"number": 3, "verdict": "go", "evidence": "Seen."}, {"number": 4, "verdict": "go", "evidence": "Seen."}, {"number": 5, "verdict": "go", "evidence": "Seen."}, {"number": 6, "verdict": "go", "evidence": "Seen."}, {"number": 7, "verdict": "go", "evidence": "Seen."}, {"number": 8, "verdict": "go", "evidence": "Seen."}, {"number": 9, "verdict": "go", "evidence": "Seen."}, {"number": 10, "verdict": "go", "evidence": "Seen."}, {"number": 11, "verdict": "go", "evidence": "Seen."}, {"number": 12, "verdict": "go", "evidence": "Seen."}, {"number": 13, "verdict": "go", "evidence": "Seen."}]', '{}');
INSERT INTO public.incident OVERRIDING SYSTEM VALUE VALUES (2, 'record_unreadable', 'sandbox/39bde829e287154df070520c58ecc1819d51b0fbaa2a0a29aec210a6be20d45a', 'sandbox', NULL, NULL, 'A record was set aside: missing field `tenant` at line 1 column 19', '{"unreadable":true}', '2027-01-04 21:38:40.563706+00', NULL, NULL, NULL);
INSERT INTO public.incident OVERRIDING SYSTEM VALUE VALUES (1, 'order_adopted', 'sandbox//1/c78903f856a23a690f9041d001562580', 'sandbox', 1, 'c78903f8-56a2-3a69-0f90-41d001562580', 'Only the venue knew this order.', '{"tenant":"acme","ref":"c78903f856a23a690f9041d001562580","kind":"place","account":"demo","instrument":"BTC-USD","version":1,"at":"2027-01-04T21:38:40.556946Z","status":"live","venue_order_id":"847616849f28566c-7","side":"buy","quantity":"1","price":"100","filled_quantity":"0","filled_notional":"0"}', '2027-01-04 21:38:40.558938+00', '2027-01-04 21:38:40.576154+00', 'alice', 'A liquidation.');
INSERT INTO public.intent VALUES ('fc47d3eb-c742-f2ef-4bcc-bc91e528fb47', 3145728, '2027-01-04 21:38:39.851123+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'sell', false, 'partial', 'demo', 'BTC-USD', 'sandbox', '\xb5523306c99f0ef1fca5c4488cff19c958a7a4af7e04f75f02daea29355056a2', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"70000","quantity":"1","side":"sell","time_in_force":"gtc"}', 'VENUE_CONFIRMED_PARTIAL', 'RECEIVED', 4, 1, '2027-01-04 21:38:39.856736+00', '2027-01-04 21:38:39.913089+00', NULL, 2, false, '{"2027-01-04 21:38:39.854591+00"}', NULL, 0.75, NULL, '{"acknowledgment":{"venue_order_id":"847616849f28566c-2","version":2,"quantity":"1","price":"70000","filled_quantity":"0.25","filled_notional":"17500","fees":{"USD":"17.5"},"at":"2027-01-04T21:38:39.909855Z"},"journal":1}');
INSERT INTO public.intent VALUES ('ca0f2fcc-5e3d-1e2c-eee6-17bfd4bd733a', 0, '2027-01-04 21:38:39.680391+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'filled', 'demo', 'BTC-USD', 'sandbox', '\x0d1e86711dfd6916fdfcc424eaf51b0eb7cc8ee9f615e88f66c9ae234b3013a3', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"64000.1","quantity":"0.5","side":"buy","time_in_force":"gtc"}', 'VENUE_CONFIRMED_FILLED', 'VENUE_CONFIRMED_FILLED', 3, 1, '2027-01-04 21:38:39.802304+00', '2027-01-04 21:38:39.813746+00', NULL, 1, false, '{"2027-01-04 21:38:39.757991+00"}', NULL, 0, NULL, '{"acknowledgment":{"venue_order_id":"847616849f28566c-1","version":1,"quantity":"0.5","price":"64000.1","filled_quantity":"0.5","filled_notional":"32000","fees":{"USD":"32"},"at":"2027-01-04T21:38:39.803783Z"},"journal":1}');
INSERT INTO public.intent VALUES ('9dc5d747-e566-8c97-2170-fe87ebe02e2b', 7340032, '2027-01-04 21:38:39.965761+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'amended', 'demo', 'BTC-USD', 'sandbox', '\x8cc36ab67a987bc9be8b212b0749422a3f2807aa98d510f8e33e5ff2d38692dd', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"50000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'VENUE_CONFIRMED_PARTIAL', 'RECEIVED', 6, 1, '2027-01-04 21:38:39.970125+00', '2027-01-04 21:38:40.090471+00', NULL, 4, false, '{"2027-01-04 21:38:39.968473+00"}', 'venue_feed', 22522.5, NULL, '{"acknowledgment":{"venue_order_id":"847616849f28566c-3","version":4,"quantity":"1","price":"45000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-04T21:38:40.089314Z"},"journal":1}');
INSERT INTO public.intent VALUES ('9d7a9604-2231-1184-3ffa-eeb2b3eb2888', 10485760, '2027-01-04 21:38:40.022445+00', 1, 'amend', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', '9dc5d747-e566-8c97-2170-fe87ebe02e2b', '2027-01-04 21:39:10.022445+00', 'buy', false, 'amend-up', 'demo', 'BTC-USD', 'sandbox', '\x660fb74ced382eefd3f52ca97f757481775057c714e9350a95fe77bf8a344d70', '{"expected_version":1,"kind":"amend","price":"55000","target":"amended"}', 'VENUE_CONFIRMED_APPLIED', 'VENUE_CONFIRMED_APPLIED', 3, 1, '2027-01-04 21:38:40.027524+00', '2027-01-04 21:38:40.030302+00', NULL, 1, false, '{"2027-01-04 21:38:40.025956+00"}', 'venue_feed', 0, NULL, '{"acknowledgment":{"version":1,"at":"2027-01-04T21:38:40.028391Z","target":{"venue_order_id":"847616849f28566c-3","version":2,"quantity":"1","price":"55000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.028391Z"}},"journal":1}');
INSERT INTO public.intent VALUES ('1c22b61f-7bf9-35d9-9fd6-01854c215f8f', 13631488, '2027-01-04 21:38:40.082556+00', 1, 'amend', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', '9dc5d747-e566-8c97-2170-fe87ebe02e2b', '2027-01-04 21:39:10.082556+00', 'buy', false, 'amend-down', 'demo', 'BTC-USD', 'sandbox', '\xcd4656cf42b751b9b8af3aa69742a49c4cebf2838d9d2332d31964b560cebbb8', '{"expected_version":3,"kind":"amend","price":"45000","target":"amended"}', 'VENUE_CONFIRMED_APPLIED', 'VENUE_CONFIRMED_APPLIED', 3, 1, '2027-01-04 21:38:40.088513+00', '2027-01-04 21:38:40.090471+00', NULL, 1, false, '{"2027-01-04 21:38:40.086883+00"}', 'venue_feed', 0, NULL, '{"acknowledgment":{"version":1,"at":"2027-01-04T21:38:40.089314Z","target":{"venue_order_id":"847616849f28566c-3","version":4,"quantity":"1","price":"45000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-04T21:38:40.089314Z"}},"journal":1}');
INSERT INTO public.intent VALUES ('ca5c39d8-63d1-1631-f86f-179d3d44744b', 23068672, '2027-01-04 21:38:40.254702+00', 1, 'cancel_all', '2a75d3e6-05b4-db6c-56be-6541599b184b', NULL, NULL, NULL, false, 'cancel-all', 'idle', NULL, NULL, '\xe1fe41a6ac2369361677c9bcbff0438589965a8320fab4939b0e8bf13636466b', '{"account":"idle","kind":"cancel_all"}', 'VENUE_CONFIRMED_APPLIED', 'VENUE_CONFIRMED_APPLIED', 2, NULL, NULL, '2027-01-04 21:38:40.254702+00', NULL, NULL, false, '{"2027-01-04 21:38:40.254702+00"}', 'orders_closed', 0, NULL, NULL);
INSERT INTO public.intent VALUES ('986892a3-b608-6bd2-a6a1-861fd3c8c8fe', 26214400, '2027-01-04 21:38:40.315649+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'refused', 'demo', 'BTC-USD', 'sandbox', '\x74ce395625552f370e1ffc5314da39c8a13e2b955da66a5851bf73e1a3c19d82', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"60000","quantity":"1000","side":"buy","time_in_force":"gtc"}', 'REJECTED_PRE_DISPATCH', 'REJECTED_PRE_DISPATCH', 1, NULL, NULL, '2027-01-04 21:38:40.315649+00', NULL, NULL, false, '{}', 'never_sent', 0, NULL, '{"reason":{"code":"insufficient_funds","message":"It needs 60060000 USD, and 935400.49 USD is available."}}');
INSERT INTO public.intent VALUES ('457ab022-b8ec-4cfa-e52f-6cc18e6384d0', 27262976, '2027-01-04 21:38:40.319829+00', 1, 'place', NULL, NULL, NULL, NULL, false, 'abandoned', NULL, NULL, NULL, NULL, NULL, 'REJECTED_PRE_DISPATCH', 'REJECTED_PRE_DISPATCH', 1, NULL, NULL, '2027-01-04 21:38:40.319829+00', NULL, NULL, false, '{}', 'never_sent', 0, NULL, '{"reason":{"code":"abandoned","message":"The client abandoned it before it was sent."}}');
INSERT INTO public.intent VALUES ('49276149-7307-3c2e-f289-d30512a2889f', 24117248, '2027-01-04 21:38:40.259228+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'rejected', 'demo', 'BTC-USD', 'sandbox', '\x714c32ca2f1dc534f1d226de15049acb403dabe04ab122cd9ab768ea0be87d0a', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":true,"price":"65000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'VENUE_REJECTED', 'VENUE_REJECTED', 3, 1, '2027-01-04 21:38:40.262927+00', '2027-01-04 21:38:40.265242+00', NULL, 1, false, '{"2027-01-04 21:38:40.261309+00"}', 'venue_feed', 0, NULL, '{"acknowledgment":{"version":1,"quantity":"1","price":"65000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.263776Z"},"journal":1,"reason":{"code":"would_cross","message":"a post-only order would trade at once at this price"}}');
INSERT INTO public.intent VALUES ('33b00fbe-53ac-2fdb-22f6-b5ec4cb32300', 17825792, '2027-01-04 21:38:40.140705+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'canceled', 'demo', 'BTC-USD', 'sandbox', '\xf5258240c47f7fa184284866f6867dde42ddedcc471ddfe890bc27a28e8adcea', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"40000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'VENUE_CONFIRMED_CANCELED', 'VENUE_CONFIRMED_CANCELED', 4, 1, '2027-01-04 21:38:40.145327+00', '2027-01-04 21:38:40.204839+00', NULL, 2, false, '{"2027-01-04 21:38:40.143677+00"}', 'venue_answer', 0, NULL, '{"acknowledgment":{"venue_order_id":"847616849f28566c-4","version":2,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.203262Z"},"journal":1}');
INSERT INTO public.intent VALUES ('6625137d-4b82-d9b9-375c-8b05d269dce6', 20971520, '2027-01-04 21:38:40.198224+00', 1, 'cancel', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', '33b00fbe-53ac-2fdb-22f6-b5ec4cb32300', NULL, 'buy', false, 'cancel', 'demo', 'BTC-USD', 'sandbox', '\x64406fd4c9dae6ec7a83b994c9a352dc3061bd4ab7121c84e6d972459422d8cd', '{"kind":"cancel","target":"canceled"}', 'VENUE_CONFIRMED_APPLIED', 'VENUE_CONFIRMED_APPLIED', 3, 1, '2027-01-04 21:38:40.202394+00', '2027-01-04 21:38:40.204839+00', NULL, 1, false, '{"2027-01-04 21:38:40.200857+00"}', 'venue_answer', 0, NULL, '{"acknowledgment":{"version":1,"at":"2027-01-04T21:38:40.203262Z","target":{"venue_order_id":"847616849f28566c-4","version":2,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.203262Z"}},"journal":1}');
INSERT INTO public.intent VALUES ('d5e306ca-9ff0-f8fb-5237-db0e2799b331', 32505856, '2027-01-04 21:38:40.384262+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'survivor', 'demo', 'BTC-USD', 'sandbox', '\x8aedcf187c46ce16c77ce560fc4bca1ea4e874f34bd6e1551d3229d303a0e608', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"30000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'VENUE_CONFIRMED_LIVE', 'RECEIVED', 3, 1, '2027-01-04 21:38:40.388711+00', '2027-01-04 21:38:40.390776+00', NULL, 1, false, '{"2027-01-04 21:38:40.386986+00"}', 'venue_answer', 30030, NULL, '{"acknowledgment":{"venue_order_id":"847616849f28566c-6","version":1,"quantity":"1","price":"30000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.389550Z"},"journal":1}');
INSERT INTO public.intent VALUES ('76bda722-fce6-73bf-978a-dd99ae29b7cd', 29360128, '2027-01-04 21:38:40.324538+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'sell', true, NULL, NULL, 'BTC-USD', 'sandbox', '\x18502f3210325fa77e8a0b5a775bd4ff4f6857d21ec82a799af9420782a426fd', '{"account":"erased","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"63000","quantity":"0.1","side":"sell","time_in_force":"gtc"}', 'VENUE_CONFIRMED_FILLED', 'VENUE_CONFIRMED_FILLED', 3, 1, '2027-01-04 21:38:40.328645+00', '2027-01-04 21:38:40.330768+00', NULL, 1, false, '{"2027-01-04 21:38:40.326806+00"}', NULL, 0, NULL, '{"acknowledgment":{"venue_order_id":"847616849f28566c-5","version":1,"quantity":"0.1","price":"63000","filled_quantity":"0.1","filled_notional":"6399","fees":{"USD":"6.399"},"at":"2027-01-04T21:38:40.329516Z"},"journal":1}');
INSERT INTO public.intent VALUES ('90550aaf-4644-f25b-5dc4-8b5eae549dbd', 35651584, '2027-01-04 21:38:40.441238+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'fenced', 'demo', 'BTC-USD', 'sandbox', '\xf72a1be5959afa90385bc997ca8ce54ec38e664a5ace75a957cfd15c2fe27032', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"20000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'NOT_ACCEPTED_FENCED', 'NOT_ACCEPTED_FENCED', 4, 1, '2027-01-04 21:38:40.445032+00', '2027-01-04 21:38:40.456312+00', NULL, NULL, false, '{"2027-01-04 21:38:40.443643+00"}', 'venue_fence', 0, '00-90550aaf4644f25b5dc48b5eae549dbd-90550aaf4644f25b-01', '{"reason":{"code":"fenced","message":"The venue has no record of it, and will refuse it if it arrives."}}');
INSERT INTO public.intent VALUES ('c78903f8-56a2-3a69-0f90-41d001562580', 44040192, '2027-01-04 21:38:40.559059+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, NULL, 'buy', false, NULL, 'demo', 'BTC-USD', 'sandbox', NULL, NULL, 'VENUE_CONFIRMED_LIVE', 'RECEIVED', 1, NULL, NULL, '2027-01-04 21:38:40.559059+00', NULL, 1, false, '{}', 'venue_feed', 100.1, NULL, '{"acknowledgment":{"venue_order_id":"847616849f28566c-7","version":1,"quantity":"1","price":"100","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-04T21:38:40.556946Z"},"journal":1}');
INSERT INTO public.intent VALUES ('3a9bfe9d-ac64-9651-b11a-b9c450adfbbd', 39845888, '2027-01-04 21:38:40.499872+00', 1, 'cancel', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', 'd5e306ca-9ff0-f8fb-5237-db0e2799b331', NULL, 'buy', false, 'fenced-cancel', 'demo', 'BTC-USD', 'sandbox', '\x0ca343a687ac48db0559415951f8b2daa0f94fe2fa519e3325116cc65617043e', '{"kind":"cancel","target":"survivor"}', 'NOT_ACCEPTED_FENCED', 'NOT_ACCEPTED_FENCED', 4, 1, '2027-01-04 21:38:40.505037+00', '2027-01-04 21:38:40.517222+00', NULL, NULL, false, '{"2027-01-04 21:38:40.503236+00"}', 'venue_fence', 0, '00-3a9bfe9dac649651b11ab9c450adfbbd-3a9bfe9dac649651-01', '{"reason":{"code":"fenced","message":"The venue has no record of it, and will refuse it if it arrives."}}');
INSERT INTO public.intent VALUES ('db042ef2-3f11-753d-d41b-8ee1f60581b6', 46137344, '2027-01-04 21:38:40.594156+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'unknown', 'demo', 'BTC-USD', 'sandbox', '\xc23c22461a5d09e627da37f00b10205c0bff2eaa0e83d59453f8a3354359d699', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"10000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'UNKNOWN', 'UNKNOWN', 3, 1, '2027-01-04 21:38:40.599788+00', '2027-01-04 21:38:40.603176+00', '2027-01-04 21:38:41.103176+00', NULL, false, '{"2027-01-04 21:38:40.597615+00"}', 'no_answer', 10010, '00-db042ef23f11753dd41b8ee1f60581b6-db042ef23f11753d-01', '{"doubt":{"queries":1,"signals":[{"at":"2027-01-04T21:38:40.603176Z","what":"send: connection closed before message completed"},{"at":"2027-01-04T21:38:40.607246Z","what":"query: connection closed before message completed"}]}}');
INSERT INTO public.intent VALUES ('e56f5ddc-9524-76b7-6fcf-cdc4a8d4d7b2', 52428800, '2027-01-04 21:38:40.713533+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'attested', 'demo', 'BTC-USD', 'sandbox', '\xf94c2778173ae7def091057c97e9a370ea69f86538d4fcf8abc87345a7889df7', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"9000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'UNKNOWN', 'UNKNOWN', 3, 1, '2027-01-04 21:38:40.719934+00', '2027-01-04 21:38:40.72389+00', '2027-01-04 21:38:41.22389+00', NULL, false, '{"2027-01-04 21:38:40.71789+00"}', 'no_answer', 9009, '00-e56f5ddc952476b76fcfcdc4a8d4d7b2-e56f5ddc952476b7-01', '{"doubt":{"queries":1,"signals":[{"at":"2027-01-04T21:38:40.723890Z","what":"send: connection closed before message completed"},{"at":"2027-01-04T21:38:40.728560Z","what":"query: connection closed before message completed"}]}}');
INSERT INTO public.intent VALUES ('ad4f86eb-5087-64a0-2eba-fb89f98399b3', 49283072, '2027-01-04 21:38:40.653872+00', 1, 'cancel', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', 'd5e306ca-9ff0-f8fb-5237-db0e2799b331', NULL, 'buy', false, 'unknown-cancel', 'demo', 'BTC-USD', 'sandbox', '\x0ca343a687ac48db0559415951f8b2daa0f94fe2fa519e3325116cc65617043e', '{"kind":"cancel","target":"survivor"}', 'UNKNOWN', 'UNKNOWN', 3, 1, '2027-01-04 21:38:40.660257+00', '2027-01-04 21:38:40.663972+00', '2027-01-04 21:38:41.163972+00', NULL, false, '{"2027-01-04 21:38:40.658011+00"}', 'no_answer', 0, '00-ad4f86eb508764a02ebafb89f98399b3-ad4f86eb508764a0-01', '{"doubt":{"queries":1,"signals":[{"at":"2027-01-04T21:38:40.663972Z","what":"send: connection closed before message completed"},{"at":"2027-01-04T21:38:40.670796Z","what":"query: connection closed before message completed"}]}}');
INSERT INTO public.intent VALUES ('8575225d-96ae-a1f8-90a5-43c8508c0fa6', 57671680, '2027-01-04 21:38:40.866293+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'received', 'demo', 'BTC-USD', 'sandbox', '\x16260e7404c17bd2da6d216a6d5c88715f169a3de54eb53435730f9697ec6625', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"64000","quantity":"0.2","side":"buy","time_in_force":"gtc"}', 'RECEIVED', 'RECEIVED', 1, NULL, NULL, '2027-01-04 21:38:40.866293+00', '2027-01-04 21:38:43.866293+00', NULL, false, '{}', NULL, 12812.8, NULL, NULL);
INSERT INTO public.intent VALUES ('7a91e30f-5233-5478-55e3-f33e2204b132', 56623104, '2027-01-04 21:38:40.80621+00', 1, 'place', 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'claimed', 'demo', 'BTC-USD', 'sandbox', '\xe8b237437182e34c0af5e537bd0a414b744144958b9bbf16546a3524656ea880', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"64000","quantity":"0.1","side":"buy","time_in_force":"gtc"}', 'DISPATCHING', 'RECEIVED', 2, NULL, NULL, '2027-01-04 21:38:40.80621+00', '2027-01-04 21:38:43.80621+00', NULL, false, '{"2027-01-04 21:38:40.811426+00"}', NULL, 6406.4, NULL, NULL);
INSERT INTO public.lease VALUES ('relay', '4b7acdd1-2114-40af-a8e3-8eb5ea6d14df', '2027-01-04 21:38:43.317528+00');
INSERT INTO public.lease VALUES ('steward of sandbox', '5a06a941-337f-4ec2-baf0-e543221e9bb6', '2027-01-04 21:38:43.441588+00');
INSERT INTO public.ledger VALUES (true, 'cluster 7727070158414693809, timeline 00000001', NULL, '8560b564-803f-4c65-ad3f-b9d09546b8c7');
INSERT INTO public.market VALUES (1, 'BTC-USD', 'sandbox', 0.01, 0.001, 0.001, true);
INSERT INTO public.market VALUES (2, 'BTC-USD', 'sandbox', 1, 0.001, 0, true);
INSERT INTO public.operator VALUES ('alice', 'act', NULL, '2027-01-04 21:38:39.334734+00');
INSERT INTO public.operator VALUES ('bob', 'act', '{acme}', '2027-01-04 21:38:39.360381+00');
INSERT INTO public.operator VALUES ('carol', 'read', NULL, '2027-01-04 21:38:39.385141+00');
INSERT INTO public.operator_token OVERRIDING SYSTEM VALUE VALUES (1, 'alice', '\x5ca4ee8574c9a8beeef95dce21127ec80d922ed2343109e8c1fb30bddef218a3', '2027-01-04 21:38:39.334734+00', NULL);
INSERT INTO public.operator_token OVERRIDING SYSTEM VALUE VALUES (2, 'bob', '\xceb878dc1268633a5f5c1cf05d9ce79138a4284a220557d6b6c26854000ee6a3', '2027-01-04 21:38:39.360381+00', NULL);
INSERT INTO public.operator_token OVERRIDING SYSTEM VALUE VALUES (3, 'carol', '\x590195e8b3ce8babff3e868b3824dfaf16885e62276d7031e485671ce0f90349', '2027-01-04 21:38:39.385141+00', NULL);
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (63, '2027-01-04 21:38:40.866197+00', 'intents', NULL, NULL, '[{"lane":4241301379,"claim_epoch":0,"message":{"intent":{"tenant_id":1,"ref":"8575225d96aea1f890a543c8508c0fa6"},"venue":"sandbox","lane":4241301379}}]');
INSERT INTO public."position" VALUES (1, 'fccd1f83-46a8-74f4-6fe3-4bac8b6e6ac6', 'BTC-USD', 0.65, 0, '2027-01-04 21:38:40.330768+00');
INSERT INTO public.proposal OVERRIDING SYSTEM VALUE VALUES (1, 1, 'e56f5ddc-9524-76b7-6fcf-cdc4a8d4d7b2', 3, NULL, '{"kind":"fence"}', 'Their ticket 1.', 'alice', '2027-01-04 21:38:40.78566+00', 'pending', NULL, NULL, NULL);
INSERT INTO public.sample VALUES ('2027-01-04 21:38:30+00', 'link', 'sandbox', 0);
INSERT INTO public.step VALUES ('ca0f2fcc-5e3d-1e2c-eee6-17bfd4bd733a', 1, 3, '2027-01-04 21:38:39.813746+00', 'VENUE_CONFIRMED_FILLED', 1, 1, 'venue_answer', 'T1', 0.5, 64000);
INSERT INTO public.step VALUES ('fc47d3eb-c742-f2ef-4bcc-bc91e528fb47', 1, 3, '2027-01-04 21:38:39.859979+00', 'VENUE_CONFIRMED_LIVE', 1, 1, 'venue_feed', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('fc47d3eb-c742-f2ef-4bcc-bc91e528fb47', 1, 4, '2027-01-04 21:38:39.913089+00', 'VENUE_CONFIRMED_PARTIAL', 1, 2, 'venue_feed', 'T2', 0.25, 70000);
INSERT INTO public.step VALUES ('9dc5d747-e566-8c97-2170-fe87ebe02e2b', 1, 3, '2027-01-04 21:38:39.972534+00', 'VENUE_CONFIRMED_LIVE', 1, 1, 'venue_answer', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('9dc5d747-e566-8c97-2170-fe87ebe02e2b', 1, 4, '2027-01-04 21:38:40.030302+00', 'VENUE_CONFIRMED_LIVE', 1, 2, 'venue_feed', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('9dc5d747-e566-8c97-2170-fe87ebe02e2b', 1, 5, '2027-01-04 21:38:40.082908+00', 'VENUE_CONFIRMED_PARTIAL', 1, 3, 'venue_feed', 'T3', 0.5, 55000);
INSERT INTO public.step VALUES ('33b00fbe-53ac-2fdb-22f6-b5ec4cb32300', 1, 3, '2027-01-04 21:38:40.147814+00', 'VENUE_CONFIRMED_LIVE', 1, 1, 'venue_answer', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('76bda722-fce6-73bf-978a-dd99ae29b7cd', 1, 3, '2027-01-04 21:38:40.330768+00', 'VENUE_CONFIRMED_FILLED', 1, 1, 'venue_answer', 'T4', 0.1, 63990);
INSERT INTO public.step VALUES ('90550aaf-4644-f25b-5dc4-8b5eae549dbd', 1, 3, '2027-01-04 21:38:40.447313+00', 'UNKNOWN', 1, NULL, 'no_answer', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('3a9bfe9d-ac64-9651-b11a-b9c450adfbbd', 1, 3, '2027-01-04 21:38:40.507673+00', 'UNKNOWN', 1, NULL, 'no_answer', NULL, NULL, NULL);
INSERT INTO public.tenant OVERRIDING SYSTEM VALUE VALUES (1, 'acme', '\x88aa2e1d2ca07478a28967ca411c840a9afef32dfc16af304bbbb1e9c98d1a51', true, true, 1000, 100000, 100000, NULL, NULL, NULL, 31557600000, NULL);
INSERT INTO public.tenant OVERRIDING SYSTEM VALUE VALUES (2, 'real', '\xd90bd387ce518668172539c6b56bb66bcbdb1f4235c5b2b0a45b8bace6cfda92', false, true, 1000, 100000, 100000, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.venue VALUES ('sandbox', 'http://127.0.0.1:31540', 'http://127.0.0.1:31540/test', NULL, NULL, 5000, 10, 30000, true, true, true, '2027-01-04 21:38:39.639432+00', '{847616849f28566c}', 1, '847616849f28566c-1', '2027-01-04 21:38:38.898493+00', 0, false);
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-04 21:38:42.7+00', 1, '{ca0f2fcc-5e3d-1e2c-eee6-17bfd4bd733a}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-04 21:38:42.86+00', 1, '{fc47d3eb-c742-f2ef-4bcc-bc91e528fb47}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-04 21:38:42.98+00', 1, '{9dc5d747-e566-8c97-2170-fe87ebe02e2b}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-04 21:38:43.04+00', 1, '{9d7a9604-2231-1184-3ffa-eeb2b3eb2888}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-04 21:38:43.1+00', 1, '{1c22b61f-7bf9-35d9-9fd6-01854c215f8f}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-04 21:38:43.16+00', 1, '{33b00fbe-53ac-2fdb-22f6-b5ec4cb32300}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-04 21:38:43.2+00', 1, '{6625137d-4b82-d9b9-375c-8b05d269dce6}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-04 21:38:43.26+00', 1, '{49276149-7307-3c2e-f289-d30512a2889f}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-04 21:38:43.34+00', 1, '{76bda722-fce6-73bf-978a-dd99ae29b7cd}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-04 21:38:43.4+00', 1, '{d5e306ca-9ff0-f8fb-5237-db0e2799b331}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-04 21:38:43.46+00', 1, '{90550aaf-4644-f25b-5dc4-8b5eae549dbd}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-04 21:38:40.96+00', 1, '{90550aaf-4644-f25b-5dc4-8b5eae549dbd}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-04 21:38:43.5+00', 1, '{3a9bfe9d-ac64-9651-b11a-b9c450adfbbd}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-04 21:38:41.02+00', 1, '{3a9bfe9d-ac64-9651-b11a-b9c450adfbbd}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (15, '2027-01-04 21:38:43.6+00', 1, '{db042ef2-3f11-753d-d41b-8ee1f60581b6}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (16, '2027-01-04 21:38:41.12+00', 1, '{db042ef2-3f11-753d-d41b-8ee1f60581b6}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (17, '2027-01-04 21:38:43.66+00', 1, '{ad4f86eb-5087-64a0-2eba-fb89f98399b3}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (18, '2027-01-04 21:38:41.18+00', 1, '{ad4f86eb-5087-64a0-2eba-fb89f98399b3}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (19, '2027-01-04 21:38:43.72+00', 1, '{e56f5ddc-9524-76b7-6fcf-cdc4a8d4d7b2}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (20, '2027-01-04 21:38:41.24+00', 1, '{e56f5ddc-9524-76b7-6fcf-cdc4a8d4d7b2}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (21, '2027-01-04 21:38:43.82+00', 1, '{7a91e30f-5233-5478-55e3-f33e2204b132}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (22, '2027-01-04 21:38:43.88+00', 1, '{8575225d-96ae-a1f8-90a5-43c8508c0fa6}');
SELECT pg_catalog.setval('public.action_id_seq', 14, true);
SELECT pg_catalog.setval('public.api_key_id_seq', 4, true);
SELECT pg_catalog.setval('public.incident_id_seq', 2, true);
SELECT pg_catalog.setval('public.intent_block', 57671680, true);
SELECT pg_catalog.setval('public.operator_token_id_seq', 3, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 63, true);
SELECT pg_catalog.setval('public.proposal_id_seq', 1, true);
SELECT pg_catalog.setval('public.tenant_id_seq', 2, true);
SELECT pg_catalog.setval('public.watch_id_seq', 22, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.accepted_risk
    ADD CONSTRAINT accepted_risk_pkey PRIMARY KEY (tenant_id, instrument, control);
ALTER TABLE ONLY public.action
    ADD CONSTRAINT action_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.api_key
    ADD CONSTRAINT api_key_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.api_key
    ADD CONSTRAINT api_key_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.assignment
    ADD CONSTRAINT assignment_pkey PRIMARY KEY (ref, tenant_id);
ALTER TABLE ONLY public.balance
    ADD CONSTRAINT balance_pkey PRIMARY KEY (account_key, tenant_id, asset);
ALTER TABLE ONLY public.event_counter
    ADD CONSTRAINT event_counter_pkey PRIMARY KEY (is_only_row);
ALTER TABLE ONLY public.event
    ADD CONSTRAINT event_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.expiry
    ADD CONSTRAINT expiry_pkey PRIMARY KEY (tenant_id, of_audit_detail);
ALTER TABLE ONLY public.feed
    ADD CONSTRAINT feed_pkey PRIMARY KEY (venue, journal);
ALTER TABLE ONLY public.funding
    ADD CONSTRAINT funding_pkey PRIMARY KEY (funding_key, tenant_id);
ALTER TABLE ONLY public.gate_result
    ADD CONSTRAINT gate_result_pkey PRIMARY KEY (tenant_id, instrument);
ALTER TABLE ONLY public.incident
    ADD CONSTRAINT incident_kind_cause_key UNIQUE (kind, cause);
ALTER TABLE ONLY public.incident
    ADD CONSTRAINT incident_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.intent
    ADD CONSTRAINT intent_pkey PRIMARY KEY (ref, tenant_id);
ALTER TABLE ONLY public.lease
    ADD CONSTRAINT lease_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (is_only_row);
ALTER TABLE ONLY public.market
    ADD CONSTRAINT market_pkey PRIMARY KEY (tenant_id, instrument);
ALTER TABLE ONLY public.operator_pass
    ADD CONSTRAINT operator_pass_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.operator
    ADD CONSTRAINT operator_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.operator_token
    ADD CONSTRAINT operator_token_digest_key UNIQUE (digest);
ALTER TABLE ONLY public.operator_token
    ADD CONSTRAINT operator_token_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public."position"
    ADD CONSTRAINT position_pkey PRIMARY KEY (tenant_id, account_key, instrument);
ALTER TABLE ONLY public.proposal
    ADD CONSTRAINT proposal_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.sample
    ADD CONSTRAINT sample_pkey PRIMARY KEY (at, series, name);
ALTER TABLE ONLY public.step
    ADD CONSTRAINT step_pkey PRIMARY KEY (ref, tenant_id, revision);
ALTER TABLE ONLY public.tenant
    ADD CONSTRAINT tenant_name_key UNIQUE (name);
ALTER TABLE ONLY public.tenant
    ADD CONSTRAINT tenant_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.venue
    ADD CONSTRAINT venue_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.watch
    ADD CONSTRAINT watch_pkey PRIMARY KEY (due_at, id);
CREATE INDEX action_by_incident ON public.action USING btree (incident) WHERE (incident IS NOT NULL);
CREATE INDEX action_by_ref ON public.action USING btree (ref) WHERE (ref IS NOT NULL);
CREATE INDEX action_by_tenant ON public.action USING btree (tenant_id, id);
CREATE INDEX event_by_tenant ON public.event USING btree (tenant_id, seq);
CREATE UNIQUE INDEX fill_once ON public.step USING btree (ref, tenant_id, fill_id) WHERE (fill_id IS NOT NULL);
CREATE UNIQUE INDEX halt_once ON public.halt USING btree (COALESCE(venue, ''::text), COALESCE(tenant_id, 0), COALESCE(instrument, ''::text));
CREATE INDEX incident_by_ref ON public.incident USING btree (ref);
CREATE INDEX incident_unresolved ON public.incident USING btree (id) WHERE (resolved_at IS NULL);
CREATE INDEX intent_by_account ON public.intent USING btree (account_key, shelf, seq);
CREATE INDEX intent_by_tenant ON public.intent USING btree (tenant_id, shelf, seq);
CREATE INDEX intent_unsettled_cancel ON public.intent USING btree (tenant_id, received_at) WHERE ((kind = ANY (ARRAY['cancel'::public.intent_kind, 'cancel_all'::public.intent_kind])) AND (shelf = ANY (ARRAY['RECEIVED'::public.intent_state, 'UNKNOWN'::public.intent_state])));
CREATE INDEX proposal_by_ref ON public.proposal USING btree (ref);
CREATE INDEX proposal_pending ON public.proposal USING btree (id) WHERE (status = 'pending'::text);
CREATE TRIGGER append_only BEFORE DELETE OR UPDATE OR TRUNCATE ON public.action FOR EACH STATEMENT EXECUTE FUNCTION public.refuse('the record of actions is append-only');
CREATE TRIGGER changed AFTER INSERT OR DELETE OR UPDATE ON public.accepted_risk FOR EACH ROW EXECUTE FUNCTION public.renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR DELETE OR UPDATE ON public.api_key FOR EACH ROW EXECUTE FUNCTION public.renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR DELETE OR UPDATE ON public.gate_result FOR EACH ROW EXECUTE FUNCTION public.renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR DELETE OR UPDATE ON public.halt FOR EACH ROW EXECUTE FUNCTION public.renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR DELETE OR UPDATE ON public.market FOR EACH ROW EXECUTE FUNCTION public.renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR DELETE OR UPDATE ON public.tenant FOR EACH ROW EXECUTE FUNCTION public.renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR DELETE OR UPDATE ON public.venue FOR EACH ROW EXECUTE FUNCTION public.renew_catalog_version();
CREATE TRIGGER identity_is_for_ever BEFORE DELETE OR UPDATE OF ref, tenant_id, payload_hash OR TRUNCATE ON public.intent FOR EACH STATEMENT EXECUTE FUNCTION public.refuse('an intent keeps its identity and its hash for ever');
CREATE TRIGGER moved AFTER UPDATE ON public.market FOR EACH ROW WHEN ((old.venue <> new.venue)) EXECUTE FUNCTION public.void_gate_results();
CREATE TRIGGER moved AFTER UPDATE ON public.venue FOR EACH ROW WHEN (((old.url IS DISTINCT FROM new.url) OR (old.test_url IS DISTINCT FROM new.test_url))) EXECUTE FUNCTION public.void_gate_results();
ALTER TABLE ONLY public.accepted_risk
    ADD CONSTRAINT accepted_risk_tenant_id_instrument_fkey FOREIGN KEY (tenant_id, instrument) REFERENCES public.gate_result(tenant_id, instrument) ON DELETE CASCADE;
ALTER TABLE ONLY public.api_key
    ADD CONSTRAINT api_key_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenant(id);
ALTER TABLE ONLY public.assignment
    ADD CONSTRAINT assignment_operator_fkey FOREIGN KEY (operator) REFERENCES public.operator(name);
ALTER TABLE ONLY public.gate_result
    ADD CONSTRAINT gate_result_tenant_id_instrument_fkey FOREIGN KEY (tenant_id, instrument) REFERENCES public.market(tenant_id, instrument);
ALTER TABLE ONLY public.halt
    ADD CONSTRAINT halt_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenant(id);
ALTER TABLE ONLY public.halt
    ADD CONSTRAINT halt_venue_fkey FOREIGN KEY (venue) REFERENCES public.venue(name);
ALTER TABLE ONLY public.incident
    ADD CONSTRAINT incident_resolved_by_fkey FOREIGN KEY (resolved_by) REFERENCES public.operator(name);
ALTER TABLE ONLY public.market
    ADD CONSTRAINT market_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenant(id);
ALTER TABLE ONLY public.market
    ADD CONSTRAINT market_venue_fkey FOREIGN KEY (venue) REFERENCES public.venue(name);
ALTER TABLE ONLY public.operator_pass
    ADD CONSTRAINT operator_pass_token_id_fkey FOREIGN KEY (token_id) REFERENCES public.operator_token(id);
ALTER TABLE ONLY public.operator_token
    ADD CONSTRAINT operator_token_operator_fkey FOREIGN KEY (operator) REFERENCES public.operator(name);
ALTER TABLE ONLY public.proposal
    ADD CONSTRAINT proposal_decided_by_fkey FOREIGN KEY (decided_by) REFERENCES public.operator(name);
ALTER TABLE ONLY public.proposal
    ADD CONSTRAINT proposal_incident_fkey FOREIGN KEY (incident) REFERENCES public.incident(id);
ALTER TABLE ONLY public.proposal
    ADD CONSTRAINT proposal_proposed_by_fkey FOREIGN KEY (proposed_by) REFERENCES public.operator(name);
ALTER TABLE ONLY public.proposal
    ADD CONSTRAINT proposal_tenant_id_fkey FOREIGN KEY (tenant_id) REFERENCES public.tenant(id);
