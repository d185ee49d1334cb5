-- The people who run the ledger, and what they did.

-- One row is one person, however many tokens it has.
CREATE TABLE operator (
  name text PRIMARY KEY,
  role text NOT NULL CHECK (role IN ('read', 'act')),
  -- Names of tenants. Null is all of them, and the venues too.
  tenants text[],
  created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE operator_token (
  id integer PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  operator text NOT NULL REFERENCES operator,
  -- SHA-256 of the token.
  digest bytea NOT NULL UNIQUE,
  created_at timestamptz NOT NULL DEFAULT now(),
  revoked_at timestamptz
);

-- A browser's session, or a one-time link that opens one. Revoking the token ends both.
CREATE TABLE operator_pass (
  digest bytea PRIMARY KEY,
  token_id integer NOT NULL REFERENCES operator_token,
  is_link boolean NOT NULL,
  expires_at timestamptz NOT NULL
);

-- Each row is written in the transaction of the action that it records.
CREATE TABLE action (
  id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  at timestamptz NOT NULL DEFAULT clock_timestamp(),
  operator text NOT NULL,
  verb text NOT NULL,
  tenant_id integer,
  ref uuid,
  incident bigint,
  subject text NOT NULL,
  note text
);
CREATE INDEX action_by_tenant ON action (tenant_id, id);
CREATE INDEX action_by_ref ON action (ref) WHERE ref IS NOT NULL;
CREATE INDEX action_by_incident ON action (incident) WHERE incident IS NOT NULL;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON action
  EXECUTE FUNCTION refuse('the record of actions is append-only');

-- The funding's id and the account's name are keyed hashes, so erasure has nothing to do here.
CREATE TABLE funding (
  tenant_id integer NOT NULL,
  funding_key uuid NOT NULL,
  account_key uuid NOT NULL,
  asset text NOT NULL,
  amount numeric NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (funding_key, tenant_id)
);

CREATE TABLE assignment (
  ref uuid NOT NULL,
  tenant_id integer NOT NULL,
  operator text NOT NULL REFERENCES operator,
  PRIMARY KEY (ref, tenant_id)
);

-- An attestation or an adjustment. It has no effect until a second operator approves it.
CREATE TABLE proposal (
  id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
  tenant_id integer NOT NULL REFERENCES tenant,
  -- An attestation holds for this revision of the intent, and an adjustment while its incident is open.
  ref uuid,
  revision integer,
  incident bigint REFERENCES incident,
  -- protocol::operator::Proposed, as JSON.
  change text NOT NULL,
  evidence text NOT NULL,
  proposed_by text NOT NULL REFERENCES operator,
  proposed_at timestamptz NOT NULL DEFAULT now(),
  status text NOT NULL DEFAULT 'pending' CHECK (status IN ('pending', 'approved', 'declined')),
  decided_by text REFERENCES operator,
  decided_at timestamptz,
  note text,
  CONSTRAINT two_people CHECK (status <> 'approved' OR (decided_by <> proposed_by) IS TRUE)
);
CREATE INDEX proposal_pending ON proposal (id) WHERE status = 'pending';
CREATE INDEX proposal_by_ref ON proposal (ref);

ALTER TABLE incident ADD resolved_by text REFERENCES operator, ADD resolution text;

-- What the console plots: a tenant's oldest UNKNOWN intent in seconds, or a venue's link as 0 or 1.
-- Whoever adds rows removes those that are too old to plot.
CREATE TABLE sample (
  at timestamptz NOT NULL,
  series text NOT NULL CHECK (series IN ('unknown_age', 'link')),
  name text NOT NULL,
  value double precision NOT NULL,
  PRIMARY KEY (at, series, name)
);

-- Finds unsettled cancels among any number of open orders. An order has no entry in it.
CREATE INDEX intent_unsettled_cancel ON intent (tenant_id, received_at)
  WHERE kind IN ('cancel', 'cancel_all') AND shelf IN ('RECEIVED', 'UNKNOWN');
