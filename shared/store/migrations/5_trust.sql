-- Topics carry a MAC, venues' records are compared with the agreed terms, and failed cancels are pursued.

-- A replica of the first release would book records unchecked, and would write to the topics with no MAC.
-- Each of its decisions, permits and withdrawals reads the view `condition`, and its relay needs `lease.until`.
-- Both get other names here, so one that is still running can do none of that.
DROP VIEW condition;
ALTER TABLE lease RENAME until TO expires_at;

ALTER TABLE ledger ADD topic_secret bytea NOT NULL
  DEFAULT sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

CREATE VIEW ledger_state AS
SELECT history = present_history() AND lost_because IS NULL AS is_intact, catalog_version,
  -- A staging ledger is often a restored copy, with the same secret. It runs in another server, which started
  -- at another time, or in another database of this one.
  sha256(topic_secret || timestamptz_send(pg_postmaster_start_time()) || convert_to(current_database(), 'UTF8'))
    AS topic_key,
  -- Notifications carry outbox entries, and any role may listen, so the channel's name is secret.
  'outbox_' || left(encode(sha256(topic_secret), 'hex'), 32) AS outbox_channel
FROM ledger;

-- A notification holds less than 8,000 bytes. An empty one tells the relay to read the table.
CREATE FUNCTION outbox_notice(id bigint, topic text, body text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE WHEN octet_length(topic) + octet_length(body) < 7900 THEN id::text || ' ' || topic || ' ' || body ELSE '' END;

ALTER TABLE venue ADD allow_plain_http boolean NOT NULL DEFAULT false;

-- A gate result vouches for the engine at `url`, whichever address its drills used.
DROP TRIGGER moved ON venue;
CREATE TRIGGER moved AFTER UPDATE ON venue FOR EACH ROW
  WHEN (OLD.url <> NEW.url) EXECUTE FUNCTION void_gate_results();

-- A venue may write an account as a number, and a record that was set aside may spell its keys in any case.
CREATE OR REPLACE FUNCTION without_names(document text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN regexp_replace(document, '"(account|target|replaces)"\s*:\s*("(\\.|[^"\\])*"|-?[0-9][-+.0-9e]*)', '"\1":"erased"', 'gi');

-- Set on an order while the ledger pursues a client's cancel of it: the receipt of that cancel.
ALTER TABLE intent ADD cancel_pursued_since timestamptz;
CREATE INDEX intent_pursued ON intent (tenant_id, cancel_pursued_since) WHERE cancel_pursued_since IS NOT NULL;

-- `progress` is edited as text below, because a venue's reason in it may have a \u0000, which jsonb refuses.

-- A cancel that is in doubt already may be days old. If it is fenced later, the ledger issues no other.
UPDATE intent SET progress = '{"starts_no_pursuit":true' || coalesce(',' || substr(progress, 2), '}')
WHERE kind = 'cancel' AND state = 'UNKNOWN';

-- Until now an order simply took the terms of the venue's last record. Where those are not the payload's, they
-- become the agreed terms (domain::Agreed), or the order's next record would be disputed.
WITH amended AS (
  SELECT tenant_id, target AS ref, array_agg((payload::jsonb ->> 'price')::numeric) AS prices
  FROM intent WHERE kind = 'amend' AND state = 'VENUE_CONFIRMED_APPLIED' GROUP BY tenant_id, target
), orders AS MATERIALIZED (
  SELECT tenant_id, ref, side, venue_version, payload::jsonb AS sent,
    replace(progress, '\u0000', '\u0020')::jsonb -> 'acknowledgment' AS stated
  FROM intent WHERE kind = 'place' AND venue_version IS NOT NULL
), agreed AS (
  SELECT tenant_id, ref, jsonb_strip_nulls(jsonb_build_object(
    'quantity', CASE WHEN quantity > 0 THEN jsonb_build_object('value', quantity::text, 'from_version', venue_version) END,
    'price', CASE WHEN price > 0 THEN jsonb_build_object('value', price::text, 'from_version', venue_version) END,
    'worst_price', (SELECT CASE side WHEN 'sell' THEN min(each) ELSE max(each) END::text
                    FROM unnest(prices || price || (sent ->> 'price')::numeric) each WHERE each > 0))) AS terms
  FROM orders LEFT JOIN amended USING (tenant_id, ref), LATERAL (
    SELECT (stated ->> 'quantity')::numeric AS quantity,
      CASE WHEN sent ->> 'order_type' IS DISTINCT FROM 'market' THEN (stated ->> 'price')::numeric END AS price) last
  WHERE sent IS NULL OR prices IS NOT NULL
    OR quantity <> (sent ->> 'quantity')::numeric OR price <> (sent ->> 'price')::numeric
)
UPDATE intent i SET progress = '{"agreed":' || terms::text || ',' || substr(progress, 2)
FROM agreed WHERE (i.ref, i.tenant_id) = (agreed.ref, agreed.tenant_id);

-- A record's totals are now compared with the sums of the order's fills (domain::FillTotals).
UPDATE intent i
SET progress = format('{"records":{"fills":{"quantity":"%s","notional":"%s"}},', quantity, notional) || substr(progress, 2)
FROM (SELECT tenant_id, ref, sum(fill_quantity) AS quantity, sum(fill_quantity * fill_price) AS notional
      FROM step WHERE fill_id IS NOT NULL GROUP BY tenant_id, ref) fills
WHERE (i.ref, i.tenant_id) = (fills.ref, fills.tenant_id);
