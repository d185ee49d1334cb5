-- Limits and retirement of venues, a cap on UNKNOWN intents for each venue, and a log of changes to the catalog.

ALTER TABLE venue
  ADD commands_per_second integer CHECK (commands_per_second > 0),
  ADD retired boolean NOT NULL DEFAULT false;

-- The venues at which a tenant has reached its cap on UNKNOWN intents.
CREATE VIEW capped_venue AS
SELECT id AS tenant_id, venue FROM tenant, LATERAL (
  SELECT venue FROM intent WHERE tenant_id = tenant.id AND phase = 'unknown' AND venue IS NOT NULL
  GROUP BY venue HAVING count(*) >= tenant.max_unknown) capped;

-- What waits in the memory of each venue's leader, for intake and for the next leader. It is advice, and is soon
-- written again, so it need not survive a crash.
CREATE UNLOGGED TABLE send_queue (
  venue text PRIMARY KEY,
  as_of timestamptz NOT NULL,
  -- The end of the venue's latest Retry-After.
  paused_until timestamptz NOT NULL,
  cancels integer NOT NULL,
  -- The orders and amends of each tenant. These two run in parallel.
  tenant_ids integer[] NOT NULL,
  orders integer[] NOT NULL
);

-- Finds the accounts whose balance is locked from outside the ledger, as by someone in psql.
CREATE VIEW locked_account AS
SELECT account_key FROM balance WHERE xmax = ANY (ARRAY (
  SELECT backend_xid FROM pg_stat_activity
  WHERE backend_xid IS NOT NULL AND application_name <> current_setting('application_name')));

-- What each transaction changed of the catalog, so that a service reloads only that.
CREATE TABLE catalog_change (
  -- A row names a tenant, with its markets, halts and gate results; or a key; or, with neither, the venues.
  tenant_id integer NOT NULL,
  key_digest bytea NOT NULL,
  xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
  -- Both are set at the commit: its place in the order of commits, and the catalog_version that it made.
  seq bigint,
  version uuid,
  id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY
);
CREATE UNIQUE INDEX catalog_change_once ON catalog_change (xid, tenant_id, key_digest) WHERE seq IS NULL;
CREATE INDEX catalog_change_by_seq ON catalog_change (seq) WHERE seq IS NOT NULL;
CREATE INDEX catalog_change_by_version ON catalog_change (version) WHERE version IS NOT NULL;

ALTER TABLE ledger ADD catalog_seq bigint NOT NULL DEFAULT 0;

-- The trigger `changed` on each table of the catalog calls this.
ALTER FUNCTION renew_catalog_version RENAME TO note_catalog_change;
CREATE OR REPLACE FUNCTION note_catalog_change() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  changed record;
  changed_tenant integer := 0;
  changed_key bytea := '';
BEGIN
  IF TG_OP = 'DELETE' THEN changed := OLD; ELSE changed := NEW; END IF;
  CASE TG_TABLE_NAME
    WHEN 'venue' THEN NULL;
    WHEN 'api_key' THEN changed_key := changed.digest;
    WHEN 'tenant' THEN changed_tenant := changed.id;
    ELSE changed_tenant := coalesce(changed.tenant_id, 0);
  END CASE;
  INSERT INTO catalog_change (tenant_id, key_digest) VALUES (changed_tenant, changed_key) ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;

-- This takes the lock on the ledger's row only at the commit, so a long change never holds up a halt.
CREATE FUNCTION renew_catalog_version() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  renewed ledger;
BEGIN
  -- It runs for each row, and the first run has numbered them all.
  IF (SELECT seq IS NULL FROM catalog_change WHERE id = NEW.id) THEN
    UPDATE ledger SET catalog_version = gen_random_uuid(), catalog_seq = catalog_seq + 1 RETURNING * INTO renewed;
    UPDATE catalog_change SET seq = renewed.catalog_seq, version = renewed.catalog_version
    WHERE xid = NEW.xid AND seq IS NULL;
    -- A service that is further behind than this reloads everything.
    DELETE FROM catalog_change WHERE seq = renewed.catalog_seq - 1000;
  END IF;
  RETURN NULL;
END $$;

CREATE CONSTRAINT TRIGGER committed AFTER INSERT ON catalog_change INITIALLY DEFERRED
  FOR EACH ROW EXECUTE FUNCTION renew_catalog_version();

-- So that the present version is in the log.
INSERT INTO catalog_change (tenant_id, key_digest) VALUES (0, '');
