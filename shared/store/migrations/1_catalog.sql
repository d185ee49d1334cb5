-- What the ledger is set up to do. Services cache all of it, and reload when catalog_version changes.

CREATE TABLE ledger (
  is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
  -- Where the ledger's history lives. Any other cluster or timeline may have lost some (invariant 12).
  history text NOT NULL,
  -- Why history is taken as lost although the above still matches.
  lost_because text,
  -- Random, so that a restored database cannot reach a cached version with other content.
  catalog_version uuid NOT NULL DEFAULT gen_random_uuid()
);

-- IMMUTABLE, so that a plan reads the control file once. No plan outlives its connection, and no
-- connection to a primary outlives its timeline.
CREATE FUNCTION present_history() RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN format('cluster %s, timeline %s',
    (pg_control_system()).system_identifier, left(pg_walfile_name(pg_current_wal_lsn()), 8));
END $$;

CREATE VIEW condition AS
SELECT history = present_history() AND lost_because IS NULL AS is_intact, catalog_version FROM ledger;

INSERT INTO ledger (history) VALUES (present_history());

CREATE TABLE venue (
  name text PRIMARY KEY,
  url text NOT NULL,
  test_url text,
  token_env text,
  token_file text,
  answer_timeout_ms integer NOT NULL DEFAULT 5000,
  escalate_after_ms integer NOT NULL DEFAULT 30000,
  audit_interval_ms integer NOT NULL DEFAULT 30000,

  -- The rest is learned from the venue.
  can_query boolean NOT NULL DEFAULT false,
  can_fence boolean NOT NULL DEFAULT false,
  can_void boolean NOT NULL DEFAULT false,
  link_up_since timestamptz,
  journal_ids text[] NOT NULL DEFAULT '{}',
  -- An index into journal_ids.
  journal integer,
  generation text,
  -- The Postgres process since whose start old commands were voided and the feed was read out.
  -- Nothing can have been sent to a new venue, so it starts in sync.
  synced_boot timestamptz DEFAULT pg_postmaster_start_time(),
  sync_round integer NOT NULL DEFAULT 0,
  replaying boolean NOT NULL DEFAULT false
);

CREATE TABLE tenant (
  id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  name text NOT NULL UNIQUE,
  -- Every ref follows from it, so it never changes.
  salt bytea NOT NULL DEFAULT sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())),
  sandbox boolean NOT NULL DEFAULT false,
  enforce_funds boolean NOT NULL DEFAULT true,
  max_unknown integer NOT NULL DEFAULT 1000,
  orders_per_second integer NOT NULL DEFAULT 100000,
  cancels_per_second integer NOT NULL DEFAULT 100000,
  data_owner text,
  on_call_owner text,
  order_state_owner text,
  -- Retention. NULL is "not stated" and Infinity is "for ever"; under either, nothing expires.
  audit_detail_seconds double precision CHECK (audit_detail_seconds > 0),
  personal_data_seconds double precision CHECK (personal_data_seconds > 0)
);

CREATE TABLE market (
  tenant_id integer NOT NULL REFERENCES tenant,
  instrument text NOT NULL,
  venue text NOT NULL REFERENCES venue,
  tick numeric NOT NULL CHECK (tick > 0),
  lot numeric NOT NULL CHECK (lot > 0),
  fee_allowance numeric NOT NULL DEFAULT 0 CHECK (fee_allowance >= 0),
  enabled boolean NOT NULL DEFAULT true,
  PRIMARY KEY (tenant_id, instrument)
);

CREATE TABLE api_key (
  id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  tenant_id integer NOT NULL REFERENCES tenant,
  -- SHA-256 of the key.
  digest bytea NOT NULL UNIQUE,
  label text NOT NULL,
  can_trade boolean NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);

-- A row halts a venue, a tenant, or one market of a tenant. Resuming deletes it.
CREATE TABLE halt (
  venue text REFERENCES venue,
  tenant_id integer REFERENCES tenant,
  instrument text,
  reason text NOT NULL,
  since timestamptz NOT NULL DEFAULT now(),
  CHECK (CASE WHEN venue IS NULL THEN tenant_id IS NOT NULL ELSE tenant_id IS NULL AND instrument IS NULL END)
);
CREATE UNIQUE INDEX halt_once ON halt (coalesce(venue, ''), coalesce(tenant_id, 0), coalesce(instrument, ''));

CREATE FUNCTION renew_catalog_version() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  UPDATE ledger SET catalog_version = gen_random_uuid();
  RETURN NULL;
END $$;

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON venue FOR EACH ROW EXECUTE FUNCTION renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON tenant FOR EACH ROW EXECUTE FUNCTION renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON market FOR EACH ROW EXECUTE FUNCTION renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON api_key FOR EACH ROW EXECUTE FUNCTION renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON halt FOR EACH ROW EXECUTE FUNCTION renew_catalog_version();
