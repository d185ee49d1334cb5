-- Makes the connection $2 the session's only owner. The numbers start again if the session's id is not $3 any more, or
-- if they date from before $4, the start of the schedule's period. $5 says that every logon resets them.
UPDATE fix_session s SET connection = $2, step = 0, connected_at = now(), checked_at = now(), state = 'logging_on',
  detail = NULL, session_id = $3,
  next_inbound = CASE WHEN restarts THEN 1 ELSE next_inbound END,
  next_outbound = CASE WHEN restarts THEN 1 ELSE next_outbound END,
  has_logged_on = has_logged_on AND NOT restarts,
  resets = resets + (restarts OR reset_wanted OR $5)::int
FROM (SELECT session_id <> $3 OR coalesce(connected_at < $4, false) AS restarts FROM fix_session WHERE venue = $1) r
WHERE venue = $1 AND state <> 'stopped'
RETURNING journal_id::text AS "journal_id!", next_inbound, next_outbound, resets, reset_wanted, last_cl_ord_id, feed_end,
  restarts OR reset_wanted OR $5 AS "is_reset!"
