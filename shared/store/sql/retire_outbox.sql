-- The lock on the counter makes events become visible in the order of their numbers.
WITH gone AS (
  DELETE FROM outbox WHERE id = ANY ($1) RETURNING *
), events AS (
  SELECT *, row_number() OVER (ORDER BY id) - count(*) OVER () AS from_end FROM gone WHERE topic = 'events'
), counted AS (
  UPDATE event_counter SET last = last + (SELECT count(*) FROM events) WHERE EXISTS (SELECT FROM events)
  RETURNING last
)
INSERT INTO event (seq, at, tenant_id, lanes, body)
SELECT last + from_end, at, tenant_id, lanes, body FROM events, counted
