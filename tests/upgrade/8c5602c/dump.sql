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
INSERT INTO public._sqlx_migrations VALUES (1, 'catalog', '2027-01-08 18:57:12.734439+00', true, '\xa60838afee8239e2f5830470a0fe26f66540dd599d64ae96dac4b7c7533f767c8aad20af5d62b2724d2d329954104f49', 31681480);
INSERT INTO public._sqlx_migrations VALUES (2, 'intents', '2027-01-08 18:57:12.767224+00', true, '\x52ed3c22b4f2f4b3bc2a7c3bc166f808c888299d572babaa5c0020d69a7e0fbd013ae5a2e2d1bde90f59eab993bec630', 43460596);
INSERT INTO public._sqlx_migrations VALUES (3, 'operators', '2027-01-08 18:57:12.811563+00', true, '\xce5e8e6b675827b007fe51b49657b5c29a6efc9ba4db361d4107c6c5f2bc166de0a3bb2ea3baddf4e675cb2f2bd68fc8', 34435997);
INSERT INTO public._sqlx_migrations VALUES (4, 'gate', '2027-01-08 18:57:12.846727+00', true, '\x8f6a1e165b15888710a0fef1bd0453a13358ae804d0a75988193b82de84d60b1b91c1d578cb914ad2888b15e7407421e', 9462560);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-08 18:57:13.529191+00', '(database)', 'create_operator', NULL, NULL, NULL, 'alice, who may act on every tenant', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-08 18:57:13.531601+00', '(database)', 'issue_token', NULL, NULL, NULL, 'token 1 of alice', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-08 18:57:13.612547+00', '(database)', 'create_operator', NULL, NULL, NULL, 'bob, who may act on acme', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-08 18:57:13.614882+00', '(database)', 'issue_token', NULL, NULL, NULL, 'token 2 of bob', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-08 18:57:13.695884+00', '(database)', 'create_operator', NULL, NULL, NULL, 'carol, who may read on every tenant', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-08 18:57:13.697692+00', '(database)', 'issue_token', NULL, NULL, NULL, 'token 3 of carol', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-08 18:57:14.473857+00', 'alice', 'fund', 1, NULL, NULL, '1000000 USD, account 4d64baae6a8d7cb6a608c5b810771bff', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-08 18:57:14.48592+00', 'alice', 'fund', 1, NULL, NULL, '10 BTC, account 4d64baae6a8d7cb6a608c5b810771bff', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-08 18:57:14.504695+00', 'alice', 'fund', 1, NULL, NULL, '-0.01 USD, account 4d64baae6a8d7cb6a608c5b810771bff', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-08 18:57:14.518196+00', 'alice', 'fund', 2, NULL, NULL, '1000 USD, account cab7808ad76b3c6ff89c9006508ab5f0', NULL);
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-08 18:57:14.52762+00', 'alice', 'record_gate', 2, NULL, NULL, 'BTC-USD: Go', 'Drilled http://127.0.0.1:30409/test, for http://127.0.0.1:30409');
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-08 18:57:15.441107+00', 'alice', 'erase', 1, NULL, NULL, 'intent 3c69eff26fb2af74b2f5500b47619e65', 'Asked for.');
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-08 18:57:15.757175+00', 'alice', 'resolve', 1, '8a886a7e-ff4b-a500-0b30-d23aac6dbcb6', 1, 'incident 1 (order_adopted)', 'A liquidation.');
INSERT INTO public.action OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-08 18:57:16.018637+00', 'alice', 'propose', 1, '91923197-c533-e56e-f583-e75ce7723d4f', NULL, 'proposal 1 (fence)', 'Their ticket 1.');
INSERT INTO public.api_key OVERRIDING SYSTEM VALUE VALUES (1, 1, '\x7fde08c6034bbd28a8e9da35517df4ddd55d8c44178c620b1f5e53d2931e5093', 'router', true, '2027-01-08 18:57:13.1994+00', NULL);
INSERT INTO public.api_key OVERRIDING SYSTEM VALUE VALUES (2, 1, '\x0722230febc232f86c604a25a5ac0b32751e5f6330dd4a13fd081d3b0f7045a8', '', false, '2027-01-08 18:57:13.281421+00', NULL);
INSERT INTO public.api_key OVERRIDING SYSTEM VALUE VALUES (4, 2, '\xe48e45b5b31588510174a460a0b3e9a835c9d1633ae6aaa2eb0003898b9b33c2', '', true, '2027-01-08 18:57:13.443154+00', NULL);
INSERT INTO public.api_key OVERRIDING SYSTEM VALUE VALUES (3, 1, '\x43e6785a6fdafa5cf56fbb6e7239db28967930f5a690d9e5169a3526d671ccc3', '', true, '2027-01-08 18:57:13.364316+00', '2027-01-08 18:57:13.776733+00');
INSERT INTO public.balance VALUES ('cab7808a-d76b-3c6f-f89c-9006508ab5f0', 2, 'USD', 1000, 0);
INSERT INTO public.balance VALUES ('4d64baae-6a8d-7cb6-a608-c5b810771bff', 1, 'USD', 964315.591, 90890.80000);
INSERT INTO public.balance VALUES ('4d64baae-6a8d-7cb6-a608-c5b810771bff', 1, 'BTC', 10.65, 0.75);
INSERT INTO public.balance VALUES ('f7aeacce-567d-a367-6e83-1980369d6976', 1, 'SOL', 1, 0);
INSERT INTO public.balance VALUES ('f7aeacce-567d-a367-6e83-1980369d6976', 1, 'USD', -100.1, 100);
INSERT INTO public.event VALUES (1, '2027-01-08 18:57:14.730812+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"8ff9015630668d7afd638b80b42468eb","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:14.566779Z","revision":3,"state":"VENUE_CONFIRMED_FILLED","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-1","version":1,"quantity":"0.5","price":"64000.1","filled_quantity":"0.5","filled_notional":"32000","fees":{"USD":"32"},"at":"2027-01-08T18:57:14.701822Z"},"fill":{"fill_id":"T1","quantity":"0.5","price":"64000"}}}]');
INSERT INTO public.event VALUES (2, '2027-01-08 18:57:14.783381+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"71dec2f76a7d87f38e148788f6ec7207","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:14.762240Z","revision":3,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-2","version":1,"quantity":"1","price":"70000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:14.779541Z"}}}]');
INSERT INTO public.event VALUES (3, '2027-01-08 18:57:14.83725+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"71dec2f76a7d87f38e148788f6ec7207","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:14.762240Z","revision":4,"state":"VENUE_CONFIRMED_PARTIAL","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-2","version":2,"quantity":"1","price":"70000","filled_quantity":"0.25","filled_notional":"17500","fees":{"USD":"17.5"},"at":"2027-01-08T18:57:14.831843Z"},"fill":{"fill_id":"T2","quantity":"0.25","price":"70000"}}}]');
INSERT INTO public.event VALUES (4, '2027-01-08 18:57:14.919595+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"9bb72b3bdb0db2894a1eb487f8de0f46","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:14.896443Z","revision":3,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-3","version":1,"quantity":"1","price":"50000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:14.913964Z"}}}]');
INSERT INTO public.event VALUES (5, '2027-01-08 18:57:14.986118+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"9bb72b3bdb0db2894a1eb487f8de0f46","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:14.896443Z","revision":4,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-3","version":2,"quantity":"1","price":"55000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:14.981421Z"}}},{"lane":1298447022,"message":{"tenant":"acme","ref":"f22205515eaa3125a34939abc64c2f14","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:14.963164Z","revision":3,"state":"VENUE_CONFIRMED_APPLIED","venue_acknowledgment":{"version":1,"at":"2027-01-08T18:57:14.981421Z","target":{"venue_order_id":"350063d9261f2a3b-3","version":2,"quantity":"1","price":"55000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:14.981421Z"}}}}]');
INSERT INTO public.event VALUES (6, '2027-01-08 18:57:15.039967+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"9bb72b3bdb0db2894a1eb487f8de0f46","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:14.896443Z","revision":5,"state":"VENUE_CONFIRMED_PARTIAL","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-3","version":3,"quantity":"1","price":"55000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-08T18:57:15.034888Z"},"fill":{"fill_id":"T3","quantity":"0.5","price":"55000"}}}]');
INSERT INTO public.event VALUES (7, '2027-01-08 18:57:15.06401+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"9bb72b3bdb0db2894a1eb487f8de0f46","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:14.896443Z","revision":6,"state":"VENUE_CONFIRMED_PARTIAL","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-3","version":4,"quantity":"1","price":"45000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-08T18:57:15.059453Z"}}},{"lane":1298447022,"message":{"tenant":"acme","ref":"95bb7ab2384ddbdb78bca68f4ffcc0e8","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.039502Z","revision":3,"state":"VENUE_CONFIRMED_APPLIED","venue_acknowledgment":{"version":1,"at":"2027-01-08T18:57:15.059453Z","target":{"venue_order_id":"350063d9261f2a3b-3","version":4,"quantity":"1","price":"45000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-08T18:57:15.059453Z"}}}}]');
INSERT INTO public.event VALUES (8, '2027-01-08 18:57:15.134192+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"93c947a9fb86855f4162445268944435","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.114555Z","revision":3,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-4","version":1,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.129901Z"}}}]');
INSERT INTO public.event VALUES (9, '2027-01-08 18:57:15.203279+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"93c947a9fb86855f4162445268944435","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.114555Z","revision":4,"state":"VENUE_CONFIRMED_CANCELED","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-4","version":2,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.198642Z"}}},{"lane":1298447022,"message":{"tenant":"acme","ref":"b9ba1b7fbb3301cb834299874e878880","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.182835Z","revision":3,"state":"VENUE_CONFIRMED_APPLIED","venue_acknowledgment":{"version":1,"at":"2027-01-08T18:57:15.198642Z","target":{"venue_order_id":"350063d9261f2a3b-4","version":2,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.198642Z"}}}}]');
INSERT INTO public.event VALUES (10, '2027-01-08 18:57:15.250631+00', 1, '{2781416416}', '[{"lane":2781416416,"message":{"tenant":"acme","ref":"d5d3e4c5396a9f5c694ded4adfbedbc8","account_key":"a5c90be07833f97f8993f2cbe067cb6c","received_at":"2027-01-08T18:57:15.250858Z","revision":2,"state":"VENUE_CONFIRMED_APPLIED"}}]');
INSERT INTO public.event VALUES (11, '2027-01-08 18:57:15.288369+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"b8ba57ac6489c7d88dba15bbf7c41b0e","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.266080Z","revision":3,"state":"VENUE_REJECTED","venue_acknowledgment":{"version":1,"quantity":"1","price":"65000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.282823Z"},"reason":{"code":"would_cross","message":"a post-only order would trade at once at this price"}}}]');
INSERT INTO public.event VALUES (12, '2027-01-08 18:57:15.335904+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"e39db40626618782049a9cd5be3f0c08","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.336123Z","revision":1,"state":"REJECTED_PRE_DISPATCH","reason":{"code":"insufficient_funds","message":"It needs 60060000 USD, and 935400.49 USD is available."}}}]');
INSERT INTO public.event VALUES (13, '2027-01-08 18:57:15.350752+00', 1, '{0}', '[{"lane":0,"message":{"tenant":"acme","ref":"70f62724c3cfe9ddd7f45686d69601f1","account_key":null,"received_at":"2027-01-08T18:57:15.350955Z","revision":1,"state":"REJECTED_PRE_DISPATCH","reason":{"code":"abandoned","message":"The client abandoned it before it was sent."}}}]');
INSERT INTO public.event VALUES (14, '2027-01-08 18:57:15.389272+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"3c69eff26fb2af74b2f5500b47619e65","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.367501Z","revision":3,"state":"VENUE_CONFIRMED_FILLED","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-5","version":1,"quantity":"0.1","price":"63000","filled_quantity":"0.1","filled_notional":"6399","fees":{"USD":"6.399"},"at":"2027-01-08T18:57:15.383765Z"},"fill":{"fill_id":"T4","quantity":"0.1","price":"63990"}}}]');
INSERT INTO public.event VALUES (15, '2027-01-08 18:57:15.473515+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"37cef1c1db8c3189884128127b6c7a6c","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.450169Z","revision":3,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-6","version":1,"quantity":"1","price":"30000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.468111Z"}}}]');
INSERT INTO public.event VALUES (16, '2027-01-08 18:57:15.548421+00', 1, '{1298447022}', '[{"lane":1298447022,"trace":{"traceparent":"00-78197ff9849b656b1aa7cb241a41ab94-78197ff9849b656b-01","tenant":"acme","ref":"78197ff9849b656b1aa7cb241a41ab94"},"message":{"tenant":"acme","ref":"78197ff9849b656b1aa7cb241a41ab94","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.520463Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event VALUES (17, '2027-01-08 18:57:15.57775+00', 1, '{1298447022}', '[{"lane":1298447022,"trace":{"traceparent":"00-78197ff9849b656b1aa7cb241a41ab94-78197ff9849b656b-01","tenant":"acme","ref":"78197ff9849b656b1aa7cb241a41ab94"},"message":{"tenant":"acme","ref":"78197ff9849b656b1aa7cb241a41ab94","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.520463Z","revision":4,"state":"NOT_ACCEPTED_FENCED","reason":{"code":"fenced","message":"The venue has no record of it, and will refuse it if it arrives."}}}]');
INSERT INTO public.event VALUES (18, '2027-01-08 18:57:15.615755+00', 1, '{1298447022}', '[{"lane":1298447022,"trace":{"traceparent":"00-ce16fc38bfc253b94a73c87642a4ee17-ce16fc38bfc253b9-01","tenant":"acme","ref":"ce16fc38bfc253b94a73c87642a4ee17"},"message":{"tenant":"acme","ref":"ce16fc38bfc253b94a73c87642a4ee17","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.593517Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event VALUES (19, '2027-01-08 18:57:15.642658+00', 1, '{1298447022}', '[{"lane":1298447022,"trace":{"traceparent":"00-ce16fc38bfc253b94a73c87642a4ee17-ce16fc38bfc253b9-01","tenant":"acme","ref":"ce16fc38bfc253b94a73c87642a4ee17"},"message":{"tenant":"acme","ref":"ce16fc38bfc253b94a73c87642a4ee17","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.593517Z","revision":4,"state":"NOT_ACCEPTED_FENCED","reason":{"code":"fenced","message":"The venue has no record of it, and will refuse it if it arrives."}}}]');
INSERT INTO public.event VALUES (20, '2027-01-08 18:57:15.667309+00', 1, '{1298447022}', '[{"lane":1298447022,"message":{"tenant":"acme","ref":"8a886a7eff4ba5000b30d23aac6dbcb6","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.667512Z","revision":1,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-7","version":1,"quantity":"1","price":"100","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.660762Z"}}}]');
INSERT INTO public.event VALUES (21, '2027-01-08 18:57:15.683047+00', 1, '{4155419854}', '[{"lane":4155419854,"message":{"tenant":"acme","ref":"549045d3852623970489f3bf98d22571","account_key":"f7aeacce567da3676e831980369d6976","received_at":"2027-01-08T18:57:15.683193Z","revision":1,"state":"VENUE_CONFIRMED_LIVE","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-8","version":1,"quantity":"2","price":"100","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.664333Z"}}}]');
INSERT INTO public.event VALUES (22, '2027-01-08 18:57:15.69869+00', 1, '{4155419854}', '[{"lane":4155419854,"message":{"tenant":"acme","ref":"549045d3852623970489f3bf98d22571","account_key":"f7aeacce567da3676e831980369d6976","received_at":"2027-01-08T18:57:15.683193Z","revision":2,"state":"VENUE_CONFIRMED_PARTIAL","venue_acknowledgment":{"venue_order_id":"350063d9261f2a3b-8","version":2,"quantity":"2","price":"100","filled_quantity":"1","filled_notional":"100","fees":{"USD":"0.1"},"at":"2027-01-08T18:57:15.669683Z"},"fill":{"fill_id":"T5","quantity":"1","price":"100"}}}]');
INSERT INTO public.event VALUES (23, '2027-01-08 18:57:15.801083+00', 1, '{1298447022}', '[{"lane":1298447022,"trace":{"traceparent":"00-45abcffdcc60c40ff1bc78f5866aca18-45abcffdcc60c40f-01","tenant":"acme","ref":"45abcffdcc60c40ff1bc78f5866aca18"},"message":{"tenant":"acme","ref":"45abcffdcc60c40ff1bc78f5866aca18","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.777044Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event VALUES (24, '2027-01-08 18:57:15.869466+00', 1, '{1298447022}', '[{"lane":1298447022,"trace":{"traceparent":"00-11a84d66b2ab102e5e07e22ed3b2f4ef-11a84d66b2ab102e-01","tenant":"acme","ref":"11a84d66b2ab102e5e07e22ed3b2f4ef"},"message":{"tenant":"acme","ref":"11a84d66b2ab102e5e07e22ed3b2f4ef","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.846972Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event VALUES (25, '2027-01-08 18:57:15.937985+00', 1, '{1298447022}', '[{"lane":1298447022,"trace":{"traceparent":"00-91923197c533e56ef583e75ce7723d4f-91923197c533e56e-01","tenant":"acme","ref":"91923197c533e56ef583e75ce7723d4f"},"message":{"tenant":"acme","ref":"91923197c533e56ef583e75ce7723d4f","account_key":"4d64baae6a8d7cb6a608c5b810771bff","received_at":"2027-01-08T18:57:15.915945Z","revision":3,"state":"UNKNOWN"}}]');
INSERT INTO public.event_counter VALUES (true, 25);
INSERT INTO public.expiry VALUES (1, true, 0);
INSERT INTO public.feed VALUES ('sandbox', 1, 19, 0, NULL);
INSERT INTO public.funding VALUES (1, '6e4ca7db-6ece-6492-c36f-53871999f4d1', '4d64baae-6a8d-7cb6-a608-c5b810771bff', 'USD', 1000000, '2027-01-08 18:57:14.469107+00');
INSERT INTO public.funding VALUES (1, 'e358b0ab-9c09-5b2a-3581-b846ab9e8c0c', '4d64baae-6a8d-7cb6-a608-c5b810771bff', 'BTC', 10, '2027-01-08 18:57:14.484637+00');
INSERT INTO public.funding VALUES (1, '318cba0b-76ae-976c-7cb3-7d34cdf87a07', '4d64baae-6a8d-7cb6-a608-c5b810771bff', 'USD', -0.01, '2027-01-08 18:57:14.500477+00');
INSERT INTO public.funding VALUES (2, 'f5688196-e4e4-788e-2840-d45e32b113ce', 'cab7808a-d76b-3c6f-f89c-9006508ab5f0', 'USD', 1000, '2027-01-08 18:57:14.51699+00');
INSERT INTO public.gate_result VALUES (2, 'BTC-USD', '2027-01-08 18:57:14.523673+00', 'alice', '[{"number": 1, "verdict": "go", "evidence": "Seen."}, {"number": 2, "verdict": "go", "evidence": "Seen."}, {"number": 3, "verdict": "go", "evidence": "Seen."}, {"number": 4, "verdict": "go", "evidence": "Seen."}, {"number": 5, "verdict": "go", "evidence": "Seen."}, {"number": 6, "verdict": "go", "evidence": "Seen."}, {"number": 7, "verdict": "go", "evidence": "Seen."}, {"number": 8, "verdict": "go", "evidence": "Seen."}, {"number": 9, "verdict": "go", "evidence": "Seen."}, {"number": 10, "verdict": "go", "evidence": "Seen."}, {"number": 11, "verdict": "go", "evidence": "Seen."}, {"number": 12, "verdict": "go", "evidence": "Seen."}, {"number": 13, "verdict": "go", "evidence": "Seen."}]', '{}');
INSERT INTO public.incident OVERRIDING SYSTEM VALUE VALUES (2, 'order_adopted', 'sandbox//1/549045d3852623970489f3bf98d22571', 'sandbox', 1, '549045d3-8526-2397-0489-f3bf98d22571', 'Only the venue knew this order.', '{"tenant":"acme","ref":"549045d3852623970489f3bf98d22571","kind":"place","account":"other","instrument":"SOL-USD","version":1,"at":"2027-01-08T18:57:15.664333Z","status":"live","venue_order_id":"350063d9261f2a3b-8","side":"buy","quantity":"2","price":"100","filled_quantity":"0","filled_notional":"0"}', '2027-01-08 18:57:15.683047+00', NULL, NULL, NULL);
INSERT INTO public.incident OVERRIDING SYSTEM VALUE VALUES (3, 'record_unreadable', 'sandbox/39bde829e287154df070520c58ecc1819d51b0fbaa2a0a29aec210a6be20d45a', 'sandbox', NULL, NULL, 'A record was set aside: missing field `tenant` at line 1 column 19', '{"unreadable":true}', '2027-01-08 18:57:15.69869+00', NULL, NULL, NULL);
INSERT INTO public.incident OVERRIDING SYSTEM VALUE VALUES (1, 'order_adopted', 'sandbox//1/8a886a7eff4ba5000b30d23aac6dbcb6', 'sandbox', 1, '8a886a7e-ff4b-a500-0b30-d23aac6dbcb6', 'Only the venue knew this order.', '{"tenant":"acme","ref":"8a886a7eff4ba5000b30d23aac6dbcb6","kind":"place","account":"demo","instrument":"BTC-USD","version":1,"at":"2027-01-08T18:57:15.660762Z","status":"live","venue_order_id":"350063d9261f2a3b-7","side":"buy","quantity":"1","price":"100","filled_quantity":"0","filled_notional":"0"}', '2027-01-08 18:57:15.667309+00', '2027-01-08 18:57:15.754583+00', 'alice', 'A liquidation.');
INSERT INTO public.intent VALUES ('71dec2f7-6a7d-87f3-8e14-8788f6ec7207', 3145728, '2027-01-08 18:57:14.76224+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'sell', false, 'partial', 'demo', 'BTC-USD', 'sandbox', '\xb5523306c99f0ef1fca5c4488cff19c958a7a4af7e04f75f02daea29355056a2', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"70000","quantity":"1","side":"sell","time_in_force":"gtc"}', 'VENUE_CONFIRMED_PARTIAL', 'RECEIVED', 4, 1, '2027-01-08 18:57:14.776594+00', '2027-01-08 18:57:14.837409+00', NULL, 2, false, '{"2027-01-08 18:57:14.770118+00"}', NULL, 0.75, NULL, '{"acknowledgment":{"venue_order_id":"350063d9261f2a3b-2","version":2,"quantity":"1","price":"70000","filled_quantity":"0.25","filled_notional":"17500","fees":{"USD":"17.5"},"at":"2027-01-08T18:57:14.831843Z"},"journal":1}');
INSERT INTO public.intent VALUES ('8ff90156-3066-8d7a-fd63-8b80b42468eb', 0, '2027-01-08 18:57:14.566779+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'filled', 'demo', 'BTC-USD', 'sandbox', '\x0d1e86711dfd6916fdfcc424eaf51b0eb7cc8ee9f615e88f66c9ae234b3013a3', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"64000.1","quantity":"0.5","side":"buy","time_in_force":"gtc"}', 'VENUE_CONFIRMED_FILLED', 'VENUE_CONFIRMED_FILLED', 3, 1, '2027-01-08 18:57:14.698303+00', '2027-01-08 18:57:14.734607+00', NULL, 1, false, '{"2027-01-08 18:57:14.614298+00"}', NULL, 0, NULL, '{"acknowledgment":{"venue_order_id":"350063d9261f2a3b-1","version":1,"quantity":"0.5","price":"64000.1","filled_quantity":"0.5","filled_notional":"32000","fees":{"USD":"32"},"at":"2027-01-08T18:57:14.701822Z"},"journal":1}');
INSERT INTO public.intent VALUES ('9bb72b3b-db0d-b289-4a1e-b487f8de0f46', 7340032, '2027-01-08 18:57:14.896443+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'amended', 'demo', 'BTC-USD', 'sandbox', '\x8cc36ab67a987bc9be8b212b0749422a3f2807aa98d510f8e33e5ff2d38692dd', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"50000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'VENUE_CONFIRMED_PARTIAL', 'RECEIVED', 6, 1, '2027-01-08 18:57:14.91126+00', '2027-01-08 18:57:15.064211+00', NULL, 4, false, '{"2027-01-08 18:57:14.905479+00"}', 'venue_answer', 22522.5, NULL, '{"acknowledgment":{"venue_order_id":"350063d9261f2a3b-3","version":4,"quantity":"1","price":"45000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-08T18:57:15.059453Z"},"journal":1}');
INSERT INTO public.intent VALUES ('f2220551-5eaa-3125-a349-39abc64c2f14', 9437184, '2027-01-08 18:57:14.963164+00', 1, 'amend', '4d64baae-6a8d-7cb6-a608-c5b810771bff', '9bb72b3b-db0d-b289-4a1e-b487f8de0f46', '2027-01-08 18:57:44.963164+00', 'buy', false, 'amend-up', 'demo', 'BTC-USD', 'sandbox', '\x660fb74ced382eefd3f52ca97f757481775057c714e9350a95fe77bf8a344d70', '{"expected_version":1,"kind":"amend","price":"55000","target":"amended"}', 'VENUE_CONFIRMED_APPLIED', 'VENUE_CONFIRMED_APPLIED', 3, 1, '2027-01-08 18:57:14.979114+00', '2027-01-08 18:57:14.986307+00', NULL, 1, false, '{"2027-01-08 18:57:14.974408+00"}', 'venue_feed', 0, NULL, '{"acknowledgment":{"version":1,"at":"2027-01-08T18:57:14.981421Z","target":{"venue_order_id":"350063d9261f2a3b-3","version":2,"quantity":"1","price":"55000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:14.981421Z"}},"journal":1}');
INSERT INTO public.intent VALUES ('95bb7ab2-384d-dbdb-78bc-a68f4ffcc0e8', 12582912, '2027-01-08 18:57:15.039502+00', 1, 'amend', '4d64baae-6a8d-7cb6-a608-c5b810771bff', '9bb72b3b-db0d-b289-4a1e-b487f8de0f46', '2027-01-08 18:57:45.039502+00', 'buy', false, 'amend-down', 'demo', 'BTC-USD', 'sandbox', '\xcd4656cf42b751b9b8af3aa69742a49c4cebf2838d9d2332d31964b560cebbb8', '{"expected_version":3,"kind":"amend","price":"45000","target":"amended"}', 'VENUE_CONFIRMED_APPLIED', 'VENUE_CONFIRMED_APPLIED', 3, 1, '2027-01-08 18:57:15.056105+00', '2027-01-08 18:57:15.064211+00', NULL, 1, false, '{"2027-01-08 18:57:15.050679+00"}', 'venue_answer', 0, NULL, '{"acknowledgment":{"version":1,"at":"2027-01-08T18:57:15.059453Z","target":{"venue_order_id":"350063d9261f2a3b-3","version":4,"quantity":"1","price":"45000","filled_quantity":"0.5","filled_notional":"27500","fees":{"USD":"27.5"},"at":"2027-01-08T18:57:15.059453Z"}},"journal":1}');
INSERT INTO public.intent VALUES ('d5d3e4c5-396a-9f5c-694d-ed4adfbedbc8', 23068672, '2027-01-08 18:57:15.250858+00', 1, 'cancel_all', 'a5c90be0-7833-f97f-8993-f2cbe067cb6c', NULL, NULL, NULL, false, 'cancel-all', 'idle', NULL, NULL, '\xe1fe41a6ac2369361677c9bcbff0438589965a8320fab4939b0e8bf13636466b', '{"account":"idle","kind":"cancel_all"}', 'VENUE_CONFIRMED_APPLIED', 'VENUE_CONFIRMED_APPLIED', 2, NULL, NULL, '2027-01-08 18:57:15.250858+00', NULL, NULL, false, '{"2027-01-08 18:57:15.250858+00"}', 'orders_closed', 0, NULL, NULL);
INSERT INTO public.intent VALUES ('e39db406-2661-8782-049a-9cd5be3f0c08', 27262976, '2027-01-08 18:57:15.336123+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'refused', 'demo', 'BTC-USD', 'sandbox', '\x74ce395625552f370e1ffc5314da39c8a13e2b955da66a5851bf73e1a3c19d82', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"60000","quantity":"1000","side":"buy","time_in_force":"gtc"}', 'REJECTED_PRE_DISPATCH', 'REJECTED_PRE_DISPATCH', 1, NULL, NULL, '2027-01-08 18:57:15.336123+00', NULL, NULL, false, '{}', 'never_sent', 0, NULL, '{"reason":{"code":"insufficient_funds","message":"It needs 60060000 USD, and 935400.49 USD is available."}}');
INSERT INTO public.intent VALUES ('70f62724-c3cf-e9dd-d7f4-5686d69601f1', 28311552, '2027-01-08 18:57:15.350955+00', 1, 'place', NULL, NULL, NULL, NULL, false, 'abandoned', NULL, NULL, NULL, NULL, NULL, 'REJECTED_PRE_DISPATCH', 'REJECTED_PRE_DISPATCH', 1, NULL, NULL, '2027-01-08 18:57:15.350955+00', NULL, NULL, false, '{}', 'never_sent', 0, NULL, '{"reason":{"code":"abandoned","message":"The client abandoned it before it was sent."}}');
INSERT INTO public.intent VALUES ('b8ba57ac-6489-c7d8-8dba-15bbf7c41b0e', 24117248, '2027-01-08 18:57:15.26608+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'rejected', 'demo', 'BTC-USD', 'sandbox', '\x714c32ca2f1dc534f1d226de15049acb403dabe04ab122cd9ab768ea0be87d0a', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":true,"price":"65000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'VENUE_REJECTED', 'VENUE_REJECTED', 3, 1, '2027-01-08 18:57:15.28042+00', '2027-01-08 18:57:15.288552+00', NULL, 1, false, '{"2027-01-08 18:57:15.275159+00"}', 'venue_feed', 0, NULL, '{"acknowledgment":{"version":1,"quantity":"1","price":"65000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.282823Z"},"journal":1,"reason":{"code":"would_cross","message":"a post-only order would trade at once at this price"}}');
INSERT INTO public.intent VALUES ('93c947a9-fb86-855f-4162-445268944435', 16777216, '2027-01-08 18:57:15.114555+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'canceled', 'demo', 'BTC-USD', 'sandbox', '\xf5258240c47f7fa184284866f6867dde42ddedcc471ddfe890bc27a28e8adcea', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"40000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'VENUE_CONFIRMED_CANCELED', 'VENUE_CONFIRMED_CANCELED', 4, 1, '2027-01-08 18:57:15.127504+00', '2027-01-08 18:57:15.203527+00', NULL, 2, false, '{"2027-01-08 18:57:15.12283+00"}', 'venue_feed', 0, NULL, '{"acknowledgment":{"venue_order_id":"350063d9261f2a3b-4","version":2,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.198642Z"},"journal":1}');
INSERT INTO public.intent VALUES ('b9ba1b7f-bb33-01cb-8342-99874e878880', 19922944, '2027-01-08 18:57:15.182835+00', 1, 'cancel', '4d64baae-6a8d-7cb6-a608-c5b810771bff', '93c947a9-fb86-855f-4162-445268944435', NULL, 'buy', false, 'cancel', 'demo', 'BTC-USD', 'sandbox', '\x64406fd4c9dae6ec7a83b994c9a352dc3061bd4ab7121c84e6d972459422d8cd', '{"kind":"cancel","target":"canceled"}', 'VENUE_CONFIRMED_APPLIED', 'VENUE_CONFIRMED_APPLIED', 3, 1, '2027-01-08 18:57:15.196604+00', '2027-01-08 18:57:15.203527+00', NULL, 1, false, '{"2027-01-08 18:57:15.191469+00"}', 'venue_feed', 0, NULL, '{"acknowledgment":{"version":1,"at":"2027-01-08T18:57:15.198642Z","target":{"venue_order_id":"350063d9261f2a3b-4","version":2,"quantity":"1","price":"40000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.198642Z"}},"journal":1}');
INSERT INTO public.intent VALUES ('37cef1c1-db8c-3189-8841-28127b6c7a6c', 32505856, '2027-01-08 18:57:15.450169+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'survivor', 'demo', 'BTC-USD', 'sandbox', '\x8aedcf187c46ce16c77ce560fc4bca1ea4e874f34bd6e1551d3229d303a0e608', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"30000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'VENUE_CONFIRMED_LIVE', 'RECEIVED', 3, 1, '2027-01-08 18:57:15.46538+00', '2027-01-08 18:57:15.473706+00', NULL, 1, false, '{"2027-01-08 18:57:15.459837+00"}', 'venue_feed', 30030, NULL, '{"acknowledgment":{"venue_order_id":"350063d9261f2a3b-6","version":1,"quantity":"1","price":"30000","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.468111Z"},"journal":1}');
INSERT INTO public.intent VALUES ('3c69eff2-6fb2-af74-b2f5-500b47619e65', 30408704, '2027-01-08 18:57:15.367501+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'sell', true, NULL, NULL, 'BTC-USD', 'sandbox', '\x18502f3210325fa77e8a0b5a775bd4ff4f6857d21ec82a799af9420782a426fd', '{"account":"erased","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"63000","quantity":"0.1","side":"sell","time_in_force":"gtc"}', 'VENUE_CONFIRMED_FILLED', 'VENUE_CONFIRMED_FILLED', 3, 1, '2027-01-08 18:57:15.38113+00', '2027-01-08 18:57:15.389462+00', NULL, 1, false, '{"2027-01-08 18:57:15.376873+00"}', NULL, 0, NULL, '{"acknowledgment":{"venue_order_id":"350063d9261f2a3b-5","version":1,"quantity":"0.1","price":"63000","filled_quantity":"0.1","filled_notional":"6399","fees":{"USD":"6.399"},"at":"2027-01-08T18:57:15.383765Z"},"journal":1}');
INSERT INTO public.intent VALUES ('78197ff9-849b-656b-1aa7-cb241a41ab94', 35651584, '2027-01-08 18:57:15.520463+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'fenced', 'demo', 'BTC-USD', 'sandbox', '\xf72a1be5959afa90385bc997ca8ce54ec38e664a5ace75a957cfd15c2fe27032', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"20000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'NOT_ACCEPTED_FENCED', 'NOT_ACCEPTED_FENCED', 4, 1, '2027-01-08 18:57:15.53508+00', '2027-01-08 18:57:15.577975+00', NULL, NULL, false, '{"2027-01-08 18:57:15.529986+00"}', 'venue_fence', 0, '00-78197ff9849b656b1aa7cb241a41ab94-78197ff9849b656b-01', '{"reason":{"code":"fenced","message":"The venue has no record of it, and will refuse it if it arrives."}}');
INSERT INTO public.intent VALUES ('8a886a7e-ff4b-a500-0b30-d23aac6dbcb6', 44040192, '2027-01-08 18:57:15.667512+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, NULL, 'buy', false, NULL, 'demo', 'BTC-USD', 'sandbox', NULL, NULL, 'VENUE_CONFIRMED_LIVE', 'RECEIVED', 1, NULL, NULL, '2027-01-08 18:57:15.667512+00', NULL, 1, false, '{}', 'venue_feed', 100.1, NULL, '{"acknowledgment":{"venue_order_id":"350063d9261f2a3b-7","version":1,"quantity":"1","price":"100","filled_quantity":"0","filled_notional":"0","fees":{},"at":"2027-01-08T18:57:15.660762Z"},"journal":1}');
INSERT INTO public.intent VALUES ('ce16fc38-bfc2-53b9-4a73-c87642a4ee17', 39845888, '2027-01-08 18:57:15.593517+00', 1, 'cancel', '4d64baae-6a8d-7cb6-a608-c5b810771bff', '37cef1c1-db8c-3189-8841-28127b6c7a6c', NULL, 'buy', false, 'fenced-cancel', 'demo', 'BTC-USD', 'sandbox', '\x0ca343a687ac48db0559415951f8b2daa0f94fe2fa519e3325116cc65617043e', '{"kind":"cancel","target":"survivor"}', 'NOT_ACCEPTED_FENCED', 'NOT_ACCEPTED_FENCED', 4, 1, '2027-01-08 18:57:15.608737+00', '2027-01-08 18:57:15.642864+00', NULL, NULL, false, '{"2027-01-08 18:57:15.603937+00"}', 'venue_fence', 0, '00-ce16fc38bfc253b94a73c87642a4ee17-ce16fc38bfc253b9-01', '{"reason":{"code":"fenced","message":"The venue has no record of it, and will refuse it if it arrives."}}');
INSERT INTO public.intent VALUES ('549045d3-8526-2397-0489-f3bf98d22571', 45088768, '2027-01-08 18:57:15.683193+00', 1, 'place', 'f7aeacce-567d-a367-6e83-1980369d6976', NULL, NULL, 'buy', false, NULL, 'other', 'SOL-USD', 'sandbox', NULL, NULL, 'VENUE_CONFIRMED_PARTIAL', 'RECEIVED', 2, NULL, NULL, '2027-01-08 18:57:15.698863+00', NULL, 2, false, '{}', NULL, 100, NULL, '{"acknowledgment":{"venue_order_id":"350063d9261f2a3b-8","version":2,"quantity":"2","price":"100","filled_quantity":"1","filled_notional":"100","fees":{"USD":"0.1"},"at":"2027-01-08T18:57:15.669683Z"},"journal":1}');
INSERT INTO public.intent VALUES ('45abcffd-cc60-c40f-f1bc-78f5866aca18', 47185920, '2027-01-08 18:57:15.777044+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'unknown', 'demo', 'BTC-USD', 'sandbox', '\xc23c22461a5d09e627da37f00b10205c0bff2eaa0e83d59453f8a3354359d699', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"10000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'UNKNOWN', 'UNKNOWN', 3, 1, '2027-01-08 18:57:15.792543+00', '2027-01-08 18:57:15.801285+00', '2027-01-08 18:57:16.301285+00', NULL, false, '{"2027-01-08 18:57:15.78629+00"}', 'no_answer', 10010, '00-45abcffdcc60c40ff1bc78f5866aca18-45abcffdcc60c40f-01', '{"doubt":{"queries":1,"signals":[{"at":"2027-01-08T18:57:15.801285Z","what":"send: connection closed before message completed"},{"at":"2027-01-08T18:57:15.815976Z","what":"query: connection closed before message completed"}]}}');
INSERT INTO public.intent VALUES ('11a84d66-b2ab-102e-5e07-e22ed3b2f4ef', 50331648, '2027-01-08 18:57:15.846972+00', 1, 'cancel', '4d64baae-6a8d-7cb6-a608-c5b810771bff', '37cef1c1-db8c-3189-8841-28127b6c7a6c', NULL, 'buy', false, 'unknown-cancel', 'demo', 'BTC-USD', 'sandbox', '\x0ca343a687ac48db0559415951f8b2daa0f94fe2fa519e3325116cc65617043e', '{"kind":"cancel","target":"survivor"}', 'UNKNOWN', 'UNKNOWN', 3, 1, '2027-01-08 18:57:15.861361+00', '2027-01-08 18:57:15.869608+00', '2027-01-08 18:57:16.369608+00', NULL, false, '{"2027-01-08 18:57:15.855761+00"}', 'no_answer', 0, '00-11a84d66b2ab102e5e07e22ed3b2f4ef-11a84d66b2ab102e-01', '{"doubt":{"queries":1,"signals":[{"at":"2027-01-08T18:57:15.869608Z","what":"send: connection closed before message completed"},{"at":"2027-01-08T18:57:15.882153Z","what":"query: connection closed before message completed"}]}}');
INSERT INTO public.intent VALUES ('36b17473-0523-1f4d-3e93-56960225b988', 57671680, '2027-01-08 18:57:16.056307+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'claimed', 'demo', 'BTC-USD', 'sandbox', '\xe8b237437182e34c0af5e537bd0a414b744144958b9bbf16546a3524656ea880', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"64000","quantity":"0.1","side":"buy","time_in_force":"gtc"}', 'DISPATCHING', 'RECEIVED', 2, NULL, NULL, '2027-01-08 18:57:16.056307+00', '2027-01-08 18:57:19.056307+00', NULL, false, '{"2027-01-08 18:57:16.065035+00"}', NULL, 6406.4, NULL, NULL);
INSERT INTO public.intent VALUES ('91923197-c533-e56e-f583-e75ce7723d4f', 53477376, '2027-01-08 18:57:15.915945+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'attested', 'demo', 'BTC-USD', 'sandbox', '\xf94c2778173ae7def091057c97e9a370ea69f86538d4fcf8abc87345a7889df7', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"9000","quantity":"1","side":"buy","time_in_force":"gtc"}', 'UNKNOWN', 'UNKNOWN', 3, 1, '2027-01-08 18:57:15.930886+00', '2027-01-08 18:57:15.938199+00', '2027-01-08 18:57:16.438199+00', NULL, false, '{"2027-01-08 18:57:15.925265+00"}', 'no_answer', 9009, '00-91923197c533e56ef583e75ce7723d4f-91923197c533e56e-01', '{"doubt":{"queries":1,"signals":[{"at":"2027-01-08T18:57:15.938199Z","what":"send: connection closed before message completed"},{"at":"2027-01-08T18:57:15.950231Z","what":"query: connection closed before message completed"}]}}');
INSERT INTO public.intent VALUES ('2141bd12-50dd-8446-e9f0-8a17d31b3f11', 58720256, '2027-01-08 18:57:16.125359+00', 1, 'place', '4d64baae-6a8d-7cb6-a608-c5b810771bff', NULL, '2999-01-01 00:00:00+00', 'buy', false, 'received', 'demo', 'BTC-USD', 'sandbox', '\x16260e7404c17bd2da6d216a6d5c88715f169a3de54eb53435730f9697ec6625', '{"account":"demo","instrument":"BTC-USD","kind":"place","not_after":"2999-01-01T00:00:00Z","order_type":"limit","post_only":false,"price":"64000","quantity":"0.2","side":"buy","time_in_force":"gtc"}', 'RECEIVED', 'RECEIVED', 1, NULL, NULL, '2027-01-08 18:57:16.125359+00', '2027-01-08 18:57:19.125359+00', NULL, false, '{}', NULL, 12812.8, NULL, NULL);
INSERT INTO public.lease VALUES ('steward of sandbox', '71b9fc54-594e-4a1b-899b-de765f20a983', '2027-01-08 18:57:18.257583+00');
INSERT INTO public.lease VALUES ('relay', '156a9d24-991d-4f80-8625-4d67234fcc77', '2027-01-08 18:57:18.68215+00');
INSERT INTO public.ledger VALUES (true, 'cluster 7728512892940042202, timeline 00000001', NULL, 'ce6d632b-5768-44d8-a798-997b35c1d64e');
INSERT INTO public.market VALUES (1, 'BTC-USD', 'sandbox', 0.01, 0.001, 0.001, true);
INSERT INTO public.market VALUES (2, 'BTC-USD', 'sandbox', 1, 0.001, 0, true);
INSERT INTO public.operator VALUES ('alice', 'act', NULL, '2027-01-08 18:57:13.523375+00');
INSERT INTO public.operator VALUES ('bob', 'act', '{acme}', '2027-01-08 18:57:13.608876+00');
INSERT INTO public.operator VALUES ('carol', 'read', NULL, '2027-01-08 18:57:13.691943+00');
INSERT INTO public.operator_token OVERRIDING SYSTEM VALUE VALUES (1, 'alice', '\x11a97f8c4f415c2fe59c22e77b47d7f46dd3e53910d14e8db94e0fdb88ffa63a', '2027-01-08 18:57:13.523375+00', NULL);
INSERT INTO public.operator_token OVERRIDING SYSTEM VALUE VALUES (2, 'bob', '\x5b8140c597c3e49ef647730576e8dec54af46c4eebcbf6fc57e8c554501b74f2', '2027-01-08 18:57:13.608876+00', NULL);
INSERT INTO public.operator_token OVERRIDING SYSTEM VALUE VALUES (3, 'carol', '\xa7773e5ef03c54b282e164be641cb4f9cf8f7ab463e5a99e1c3e5706e2991029', '2027-01-08 18:57:13.691943+00', NULL);
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (65, '2027-01-08 18:57:16.125178+00', 'intents', NULL, NULL, '[{"lane":1298447022,"claim_epoch":0,"message":{"intent":{"tenant_id":1,"ref":"2141bd1250dd8446e9f08a17d31b3f11"},"venue":"sandbox","lane":1298447022}}]');
INSERT INTO public."position" VALUES (1, '4d64baae-6a8d-7cb6-a608-c5b810771bff', 'BTC-USD', 0.65, 0, '2027-01-08 18:57:15.389462+00');
INSERT INTO public."position" VALUES (1, 'f7aeacce-567d-a367-6e83-1980369d6976', 'SOL-USD', 1, 0, '2027-01-08 18:57:15.698863+00');
INSERT INTO public.proposal OVERRIDING SYSTEM VALUE VALUES (1, 1, '91923197-c533-e56e-f583-e75ce7723d4f', 3, NULL, '{"kind":"fence"}', 'Their ticket 1.', 'alice', '2027-01-08 18:57:16.00858+00', 'pending', NULL, NULL, NULL);
INSERT INTO public.sample VALUES ('2027-01-08 18:57:10+00', 'link', 'sandbox', 0);
INSERT INTO public.step VALUES ('8ff90156-3066-8d7a-fd63-8b80b42468eb', 1, 3, '2027-01-08 18:57:14.734607+00', 'VENUE_CONFIRMED_FILLED', 1, 1, 'venue_feed', 'T1', 0.5, 64000);
INSERT INTO public.step VALUES ('71dec2f7-6a7d-87f3-8e14-8788f6ec7207', 1, 3, '2027-01-08 18:57:14.783612+00', 'VENUE_CONFIRMED_LIVE', 1, 1, 'venue_answer', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('71dec2f7-6a7d-87f3-8e14-8788f6ec7207', 1, 4, '2027-01-08 18:57:14.837409+00', 'VENUE_CONFIRMED_PARTIAL', 1, 2, 'venue_feed', 'T2', 0.25, 70000);
INSERT INTO public.step VALUES ('9bb72b3b-db0d-b289-4a1e-b487f8de0f46', 1, 3, '2027-01-08 18:57:14.919806+00', 'VENUE_CONFIRMED_LIVE', 1, 1, 'venue_answer', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('9bb72b3b-db0d-b289-4a1e-b487f8de0f46', 1, 4, '2027-01-08 18:57:14.986307+00', 'VENUE_CONFIRMED_LIVE', 1, 2, 'venue_feed', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('9bb72b3b-db0d-b289-4a1e-b487f8de0f46', 1, 5, '2027-01-08 18:57:15.040081+00', 'VENUE_CONFIRMED_PARTIAL', 1, 3, 'venue_feed', 'T3', 0.5, 55000);
INSERT INTO public.step VALUES ('93c947a9-fb86-855f-4162-445268944435', 1, 3, '2027-01-08 18:57:15.13444+00', 'VENUE_CONFIRMED_LIVE', 1, 1, 'venue_answer', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('3c69eff2-6fb2-af74-b2f5-500b47619e65', 1, 3, '2027-01-08 18:57:15.389462+00', 'VENUE_CONFIRMED_FILLED', 1, 1, 'venue_feed', 'T4', 0.1, 63990);
INSERT INTO public.step VALUES ('78197ff9-849b-656b-1aa7-cb241a41ab94', 1, 3, '2027-01-08 18:57:15.548578+00', 'UNKNOWN', 1, NULL, 'no_answer', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('ce16fc38-bfc2-53b9-4a73-c87642a4ee17', 1, 3, '2027-01-08 18:57:15.615948+00', 'UNKNOWN', 1, NULL, 'no_answer', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('549045d3-8526-2397-0489-f3bf98d22571', 1, 1, '2027-01-08 18:57:15.683193+00', 'VENUE_CONFIRMED_LIVE', 0, 1, 'venue_feed', NULL, NULL, NULL);
INSERT INTO public.step VALUES ('549045d3-8526-2397-0489-f3bf98d22571', 1, 2, '2027-01-08 18:57:15.698863+00', 'VENUE_CONFIRMED_PARTIAL', 0, 2, 'venue_feed', 'T5', 1, 100);
INSERT INTO public.tenant OVERRIDING SYSTEM VALUE VALUES (1, 'acme', '\xfa7c09a3cab1e26d6462ebd4d8b060026707865741b3a339342b5c815397927d', true, true, 1000, 100000, 100000, NULL, NULL, NULL, 31557600000, NULL);
INSERT INTO public.tenant OVERRIDING SYSTEM VALUE VALUES (2, 'real', '\xb79b6f54988148d07ee2a8167eab7a0bfa81c0c973271b5c47f8804c27bb9658', false, true, 1000, 100000, 100000, NULL, NULL, NULL, NULL, NULL);
INSERT INTO public.venue VALUES ('sandbox', 'http://127.0.0.1:30409', 'http://127.0.0.1:30409/test', NULL, NULL, 5000, 10, 30000, true, true, true, '2027-01-08 18:57:14.45548+00', '{350063d9261f2a3b}', 1, '350063d9261f2a3b-1', '2027-01-08 18:57:12.401564+00', 0, false);
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (1, '2027-01-08 18:57:17.58+00', 1, '{8ff90156-3066-8d7a-fd63-8b80b42468eb}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (2, '2027-01-08 18:57:17.78+00', 1, '{71dec2f7-6a7d-87f3-8e14-8788f6ec7207}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (3, '2027-01-08 18:57:17.9+00', 1, '{9bb72b3b-db0d-b289-4a1e-b487f8de0f46}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (4, '2027-01-08 18:57:17.98+00', 1, '{f2220551-5eaa-3125-a349-39abc64c2f14}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (5, '2027-01-08 18:57:18.04+00', 1, '{95bb7ab2-384d-dbdb-78bc-a68f4ffcc0e8}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (6, '2027-01-08 18:57:18.12+00', 1, '{93c947a9-fb86-855f-4162-445268944435}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (7, '2027-01-08 18:57:18.2+00', 1, '{b9ba1b7f-bb33-01cb-8342-99874e878880}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (8, '2027-01-08 18:57:18.28+00', 1, '{b8ba57ac-6489-c7d8-8dba-15bbf7c41b0e}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (9, '2027-01-08 18:57:18.38+00', 1, '{3c69eff2-6fb2-af74-b2f5-500b47619e65}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (10, '2027-01-08 18:57:18.46+00', 1, '{37cef1c1-db8c-3189-8841-28127b6c7a6c}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (11, '2027-01-08 18:57:18.54+00', 1, '{78197ff9-849b-656b-1aa7-cb241a41ab94}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (12, '2027-01-08 18:57:16.06+00', 1, '{78197ff9-849b-656b-1aa7-cb241a41ab94}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (13, '2027-01-08 18:57:18.6+00', 1, '{ce16fc38-bfc2-53b9-4a73-c87642a4ee17}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (14, '2027-01-08 18:57:16.12+00', 1, '{ce16fc38-bfc2-53b9-4a73-c87642a4ee17}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (15, '2027-01-08 18:57:18.78+00', 1, '{45abcffd-cc60-c40f-f1bc-78f5866aca18}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (16, '2027-01-08 18:57:16.32+00', 1, '{45abcffd-cc60-c40f-f1bc-78f5866aca18}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (17, '2027-01-08 18:57:18.86+00', 1, '{11a84d66-b2ab-102e-5e07-e22ed3b2f4ef}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (18, '2027-01-08 18:57:16.38+00', 1, '{11a84d66-b2ab-102e-5e07-e22ed3b2f4ef}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (19, '2027-01-08 18:57:18.92+00', 1, '{91923197-c533-e56e-f583-e75ce7723d4f}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (20, '2027-01-08 18:57:16.44+00', 1, '{91923197-c533-e56e-f583-e75ce7723d4f}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (21, '2027-01-08 18:57:19.06+00', 1, '{36b17473-0523-1f4d-3e93-56960225b988}');
INSERT INTO public.watch OVERRIDING SYSTEM VALUE VALUES (22, '2027-01-08 18:57:19.14+00', 1, '{2141bd12-50dd-8446-e9f0-8a17d31b3f11}');
SELECT pg_catalog.setval('public.action_id_seq', 14, true);
SELECT pg_catalog.setval('public.api_key_id_seq', 4, true);
SELECT pg_catalog.setval('public.incident_id_seq', 3, true);
SELECT pg_catalog.setval('public.intent_block', 58720256, true);
SELECT pg_catalog.setval('public.operator_token_id_seq', 3, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 65, true);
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
