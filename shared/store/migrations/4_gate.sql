-- Outside the sandbox, a market takes orders only once it has passed the gate. These tables hold what is
-- in force; the record of actions has the history.

CREATE TABLE gate_result (
  tenant_id integer NOT NULL,
  instrument text NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  operator text NOT NULL,
  controls jsonb NOT NULL,
  failed integer[] NOT NULL,
  PRIMARY KEY (tenant_id, instrument),
  FOREIGN KEY (tenant_id, instrument) REFERENCES market
);

CREATE TABLE accepted_risk (
  tenant_id integer NOT NULL,
  instrument text NOT NULL,
  control integer NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  operator text NOT NULL,
  reason text NOT NULL,
  PRIMARY KEY (tenant_id, instrument, control),
  FOREIGN KEY (tenant_id, instrument) REFERENCES gate_result ON DELETE CASCADE
);

CREATE VIEW cleared_market AS
  SELECT tenant_id, instrument FROM gate_result g
  WHERE failed <@ ARRAY(SELECT control FROM accepted_risk a WHERE (a.tenant_id, a.instrument) = (g.tenant_id, g.instrument));

CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON gate_result FOR EACH ROW EXECUTE FUNCTION renew_catalog_version();
CREATE TRIGGER changed AFTER INSERT OR UPDATE OR DELETE ON accepted_risk FOR EACH ROW EXECUTE FUNCTION renew_catalog_version();

-- A result speaks of two addresses, so it goes when they do, and does not return with them.
-- These run after the trigger `changed`, whose lock on the ledger's row orders them with a recording.
CREATE FUNCTION void_gate_results() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_TABLE_NAME = 'venue' THEN
    DELETE FROM gate_result WHERE (tenant_id, instrument) IN (SELECT tenant_id, instrument FROM market WHERE venue = NEW.name);
  ELSE
    DELETE FROM gate_result WHERE (tenant_id, instrument) = (NEW.tenant_id, NEW.instrument);
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER moved AFTER UPDATE ON venue FOR EACH ROW
  WHEN ((OLD.url, OLD.test_url) IS DISTINCT FROM (NEW.url, NEW.test_url)) EXECUTE FUNCTION void_gate_results();
CREATE TRIGGER moved AFTER UPDATE ON market FOR EACH ROW
  WHEN (OLD.venue <> NEW.venue) EXECUTE FUNCTION void_gate_results();
