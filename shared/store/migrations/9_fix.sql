-- The FIX link. A FIX venue has no records, versions or feed, so the link makes them and keeps them here.

-- fix_orders::Dialect, as JSON.
ALTER TABLE venue ADD fix text;

CREATE TABLE fix_session (
  venue text PRIMARY KEY,
  -- The link's records outlast every reset, so this never changes.
  journal_id uuid NOT NULL DEFAULT gen_random_uuid(),
  -- The version and the comp ids that the numbers belong to.
  session_id text NOT NULL,
  next_inbound bigint NOT NULL DEFAULT 1,
  next_outbound bigint NOT NULL DEFAULT 1,
  resets integer NOT NULL DEFAULT 0,
  -- The venue has accepted a logon since the numbers were last set.
  has_logged_on boolean NOT NULL DEFAULT false,
  -- An operator wants the next logon to reset the numbers of both sides.
  reset_wanted boolean NOT NULL DEFAULT false,
  -- A random number for the one connection that may commit, and a count of its commits. A replaced owner fails the
  -- first, and an owner whose database was restored under it fails the second.
  connection bigint,
  step bigint NOT NULL DEFAULT 0,
  connected_at timestamptz,
  last_cl_ord_id bigint NOT NULL DEFAULT 0,
  feed_end bigint NOT NULL DEFAULT 0,
  -- protocol::operator::SessionState. Only an operator ends 'stopped'.
  state text NOT NULL DEFAULT 'down',
  detail text,
  checked_at timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 10);

-- Every ClOrdID that was sent or heard of (fix_orders::Request). An acknowledgment or a partial fill changes no index.
CREATE TABLE fix_request (
  cl_ord_id text COLLATE "C" NOT NULL,
  venue text NOT NULL,
  -- Null if the ledger has no intent for it.
  ref uuid,
  tenant_id integer,
  -- Also null if the ledger adopted it.
  payload_hash bytea,
  -- On a cancel or amend, the first ClOrdID of its order.
  order_id text COLLATE "C",
  -- An erasure puts the account's key here.
  account text NOT NULL,
  is_active boolean NOT NULL,
  -- Its MsgSeqNum, for as long as it is unanswered.
  seq_num bigint,
  venue_order_id text,
  -- Since when some of its trades have been missing, until that becomes an incident.
  estimated_since timestamptz,
  state text NOT NULL,
  -- fix_orders::MessageLog. An erasure clears it.
  messages text,
  PRIMARY KEY (cl_ord_id, venue)
) WITH (fillfactor = 40);
CREATE INDEX fix_request_by_ref ON fix_request (ref);
CREATE INDEX fix_request_active ON fix_request (venue, tenant_id, cl_ord_id) WHERE is_active;
CREATE INDEX fix_request_estimated ON fix_request (venue) WHERE estimated_since IS NOT NULL;
ALTER TABLE fix_request ALTER state SET STATISTICS 0, ALTER account SET STATISTICS 0, ALTER messages SET STATISTICS 0;

-- The ExecIDs that have been folded (fix_orders::Execution).
CREATE TABLE fix_execution (
  order_id text COLLATE "C" NOT NULL,
  exec_id text COLLATE "C" NOT NULL,
  venue text NOT NULL,
  trade text,
  PRIMARY KEY (order_id, exec_id, venue)
);

-- The records that the reconciler has yet to book, a row for each commit. A position counts records.
CREATE TABLE fix_feed (
  venue text NOT NULL,
  ends_at bigint NOT NULL,
  records text NOT NULL,
  PRIMARY KEY (venue, ends_at)
) WITH (toast_tuple_target = 8160, vacuum_truncate = false, toast.vacuum_truncate = false);
ALTER TABLE fix_feed ALTER records SET STORAGE EXTERNAL, ALTER records SET STATISTICS 0;

-- An incident's evidence can now be a FIX message, whose tag 1 is the account.
CREATE OR REPLACE FUNCTION without_names(document text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN document ~ '^[0-9]+=' THEN regexp_replace(document, '\|1=[^|]*', '|1=erased', 'g')
  ELSE regexp_replace(
    document, '"(account|target|replaces|tag)"\s*:\s*("(\\.|[^"\\])*"|-?[0-9][-+.0-9e]*)', '"\1":"erased"', 'gi') END;
