-- Halts that add up, one incident for each position, proposals about many intents, and the console's search and forms.

-- What the latest audit found of a position that has an incident. The row outlasts the incident for as long as the
-- difference stays the same, so a difference that an operator has accepted opens no other.
CREATE TABLE position_gap (
  tenant_id integer NOT NULL,
  venue text NOT NULL,
  account_key uuid NOT NULL,
  instrument text NOT NULL,
  incident bigint NOT NULL UNIQUE REFERENCES incident,
  at_venue numeric NOT NULL,
  in_ledger numeric NOT NULL,
  compared_at timestamptz NOT NULL,
  PRIMARY KEY (tenant_id, account_key, instrument, venue)
);

-- The first release kept the account, the instrument, the adjustments so far and the difference in the cause.
INSERT INTO position_gap
SELECT DISTINCT ON (i.tenant_id, i.venue, part[1], part[2]) i.tenant_id, i.venue, part[1]::uuid, part[2], i.id,
  coalesce(p.net_quantity - p.adjusted, 0) + part[3]::numeric + part[4]::numeric, coalesce(p.net_quantity, 0), i.opened_at
FROM incident i
  JOIN regexp_match(i.cause, '^[^/]+/\d+/([0-9a-f]{32})/(.+)/([-.\d]+)/([-.\d]+)$') part ON part IS NOT NULL
  LEFT JOIN position p ON (p.tenant_id, p.account_key, p.instrument) = (i.tenant_id, part[1]::uuid, part[2])
WHERE i.kind = 'position_mismatch' AND i.ref IS NULL
ORDER BY i.tenant_id, i.venue, part[1], part[2], i.id DESC;

-- The gap of each open incident, as operators see it.
CREATE VIEW open_position_gap AS
SELECT g.*, a.name AS account, i.evidence, coalesce(p.net_quantity, 0) AS in_ledger_now
FROM position_gap g JOIN incident i ON i.id = g.incident AND i.resolved_at IS NULL
  LEFT JOIN position p ON (p.tenant_id, p.account_key, p.instrument) = (g.tenant_id, g.account_key, g.instrument)
  LEFT JOIN account a ON (a.account_key, a.tenant_id) = (g.account_key, g.tenant_id);

-- The intents that an attestation is about. It holds for this revision of each.
CREATE TABLE proposal_intent (
  proposal bigint NOT NULL REFERENCES proposal,
  place integer NOT NULL,
  tenant_id integer NOT NULL,
  ref uuid NOT NULL,
  revision integer NOT NULL,
  is_applied boolean NOT NULL DEFAULT false,
  PRIMARY KEY (proposal, place)
);
CREATE INDEX proposal_intent_by_ref ON proposal_intent (ref);
INSERT INTO proposal_intent SELECT id, 1, tenant_id, ref, revision, status = 'approved' FROM proposal WHERE ref IS NOT NULL;

DROP FUNCTION present_status;
DROP INDEX proposal_by_ref;
ALTER TABLE proposal
  ADD tenant_ids integer[],
  ADD intents integer NOT NULL DEFAULT 0,
  -- What its trial run gave, as JSON. A proposal of the first release has none.
  ADD trial text,
  DROP CONSTRAINT proposal_status_check,
  ADD CHECK (status IN ('pending', 'approved', 'declined', 'overtaken'));
UPDATE proposal SET tenant_ids = ARRAY[tenant_id], intents = num_nonnulls(ref);
ALTER TABLE proposal ALTER tenant_ids SET NOT NULL, DROP tenant_id, DROP revision;

-- A pending proposal is overtaken once all of its intents have moved on, or its incident has been resolved.
CREATE FUNCTION present_status(p proposal) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN p.status = 'pending' AND (
    p.intents > 0 AND NOT EXISTS (SELECT FROM proposal_intent m WHERE m.proposal = p.id
      AND m.revision = (SELECT revision FROM intent WHERE (ref, tenant_id) = (m.ref, m.tenant_id)))
    OR EXISTS (SELECT FROM incident WHERE id = p.incident AND resolved_at IS NOT NULL))
  THEN 'overtaken' ELSE p.status END;

-- The escalation queue. Cancels have the lower places, since their orders may still trade.
CREATE VIEW escalation AS
SELECT i.tenant_id, i.ref, i.venue, i.kind, escalated_at,
  i.seq + CASE WHEN i.kind = 'cancel' THEN 0 ELSE 1::bigint << 62 END AS place,
  coalesce((SELECT operator FROM assignment WHERE (ref, tenant_id) = (i.ref, i.tenant_id)), '(nobody)') AS assignee
FROM intent i JOIN venue v ON v.name = i.venue,
  LATERAL (SELECT i.changed_at + v.escalate_after_ms * interval '1 ms' AS escalated_at) since
WHERE i.phase = 'unknown' AND escalated_at <= now();

-- An index on the intents would have to change at each acknowledgment, which now changes none.
CREATE TABLE venue_order (
  venue_order_id text COLLATE "C" NOT NULL,
  tenant_id integer NOT NULL,
  ref uuid NOT NULL
);
INSERT INTO venue_order
SELECT id::json #>> '{}', tenant_id, ref
FROM intent, substring(progress FROM '"acknowledgment":\{"venue_order_id":("(?:[^"\\]|\\["\\])+")') id
WHERE kind = 'place' AND octet_length(id) <= 258;
CREATE INDEX venue_order_by_id ON venue_order (venue_order_id);

-- A form that was sent within the last day, so that sending it twice acts once.
CREATE TABLE form_submission (
  -- A hash of the operator's name and the form's fields, one of which is random.
  id uuid PRIMARY KEY,
  at timestamptz NOT NULL DEFAULT now(),
  -- Null while it is being carried out.
  confirmation text,
  is_shown boolean NOT NULL DEFAULT false
);
CREATE INDEX form_submission_by_time ON form_submission (at);

CREATE INDEX action_by_operator ON action (operator, id);
CREATE INDEX action_by_verb ON action (verb, id);
CREATE INDEX action_by_time ON action (at);

-- One level can now have several halts, and each is lifted by itself. Repeating one adds none.
ALTER TABLE halt ADD id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY, ADD set_by text NOT NULL DEFAULT '(ledger)';
DROP INDEX halt_once, account_halt_once;
CREATE UNIQUE INDEX halt_once ON halt (
  coalesce(venue, ''), coalesce(tenant_id, 0), coalesce(instrument, ''), coalesce(account_key::text, ''), set_by, md5(reason));
CREATE INDEX halt_by_account ON halt (tenant_id, account_key) WHERE account_key IS NOT NULL;
UPDATE halt SET set_by = coalesce(
  (SELECT operator FROM action WHERE verb = 'halt' AND note = reason AND at >= since ORDER BY id LIMIT 1), set_by);
-- The first release stored no halt of the ledger's own while an operator's was in force.
INSERT INTO halt (venue, reason, since)
SELECT i.venue, i.detail, i.opened_at FROM incident i JOIN halt h ON h.venue = i.venue AND h.since < i.opened_at
WHERE i.kind IN ('journal_changed', 'generation_void') AND i.resolved_at IS NULL ON CONFLICT DO NOTHING;
