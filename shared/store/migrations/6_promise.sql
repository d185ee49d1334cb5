-- PostgreSQL itself defends the send permit, rows state their format, and columns get plain names.

ALTER TABLE intent RENAME doomed TO cancel_requested;
ALTER TABLE intent RENAME unfiled_basis TO last_step_basis;
ALTER TABLE intent RENAME shelf TO phase;

-- The indexes use the phase in place of the state. It is the same for an intent in transit and for an open order,
-- so a claim, a permit, an acknowledgment and a partial fill change no index.
CREATE TYPE intent_phase AS ENUM (
  'active', 'unknown', 'filled', 'canceled', 'applied', 'venue_rejected', 'rejected_pre_dispatch', 'not_accepted',
  -- Closed, and without its names. Listings leave it out, and so need not pass over it.
  'erased');

CREATE FUNCTION phase_of(state intent_state) RETURNS intent_phase LANGUAGE sql IMMUTABLE
RETURN CASE state
  WHEN 'UNKNOWN' THEN 'unknown'::intent_phase
  WHEN 'VENUE_CONFIRMED_FILLED' THEN 'filled'
  WHEN 'VENUE_CONFIRMED_CANCELED' THEN 'canceled'
  WHEN 'VENUE_CONFIRMED_APPLIED' THEN 'applied'
  WHEN 'VENUE_REJECTED' THEN 'venue_rejected'
  WHEN 'REJECTED_PRE_DISPATCH' THEN 'rejected_pre_dispatch'
  WHEN 'NOT_ACCEPTED_FENCED' THEN 'not_accepted'
  ELSE 'active' END;

DROP VIEW capped_tenant;
DROP INDEX intent_unsettled_cancel, intent_by_account, intent_by_tenant;

ALTER TABLE intent
  ALTER phase TYPE intent_phase USING CASE
    WHEN erased AND phase_of(state) NOT IN ('active', 'unknown') THEN 'erased' ELSE phase_of(state) END,
  -- See domain::Format.
  ADD format smallint NOT NULL DEFAULT 1,
  -- Invariant 4: an intent that may have been sent is never rejected as unsent.
  ADD CONSTRAINT rejected_only_if_unsent CHECK (state <> 'REJECTED_PRE_DISPATCH' OR permit_at IS NULL);

-- Invariant 3: a permit is never cleared or replaced, so an intent gets at most one.
CREATE TRIGGER permit_is_for_ever AFTER UPDATE OF permit_at, permit_journal ON intent FOR EACH ROW
  WHEN (OLD.permit_at IS NOT NULL
    AND (OLD.permit_at, OLD.permit_journal) IS DISTINCT FROM (NEW.permit_at, NEW.permit_journal))
  EXECUTE FUNCTION refuse('an intent keeps its send permit for ever');

CREATE INDEX intent_by_account ON intent (account_key, phase, received_at, seq);
CREATE INDEX intent_by_tenant ON intent (tenant_id, phase, received_at, seq);

-- Finds unsettled cancels among any number of open orders. An order has no entry in it.
CREATE INDEX intent_unsettled_cancel ON intent (tenant_id, received_at)
  WHERE kind IN ('cancel', 'cancel_all') AND phase IN ('active', 'unknown');

-- A pending proposal is overtaken once its intent has moved on, or its incident has been resolved.
CREATE FUNCTION present_status(p proposal) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN p.status = 'pending' AND (
    p.revision <> (SELECT revision FROM intent WHERE (ref, tenant_id) = (p.ref, p.tenant_id))
    OR EXISTS (SELECT FROM incident WHERE id = p.incident AND resolved_at IS NOT NULL))
  THEN 'overtaken' ELSE p.status END;
