-- One step of a FIX session: its numbers, together with all that the messages under those numbers have changed.
-- Nothing is written unless the connection $2 still owns the session, at its step $3.
WITH owned AS (
  UPDATE fix_session SET step = step + 1, checked_at = now(), next_inbound = $4, next_outbound = $5,
    last_cl_ord_id = $6, feed_end = $7, state = $8, has_logged_on = has_logged_on OR $8 = 'logged_on',
    reset_wanted = reset_wanted AND $8 <> 'logged_on'
  WHERE venue = $1 AND (connection, step) = ($2, $3)
  RETURNING venue
), feed AS (
  INSERT INTO fix_feed SELECT venue, $7, $9 FROM owned WHERE $9::text IS NOT NULL
), requests AS (
  INSERT INTO fix_request AS old
  SELECT cl_ord_id, venue, ref, tenant_id, order_id, is_active, seq_num, venue_order_id,
    CASE WHEN is_estimated THEN now() END, state, account, messages
  FROM owned, unnest($10::text[], $11::uuid[], $12::int[], $13::text[], $14::bool[], $15::bigint[], $16::text[],
    $17::bool[], $18::text[], $19::text[], $20::text[])
    r (cl_ord_id, ref, tenant_id, order_id, is_active, seq_num, venue_order_id, is_estimated, state, account, messages)
  ON CONFLICT (cl_ord_id, venue) DO UPDATE SET ref = excluded.ref, tenant_id = excluded.tenant_id,
    is_active = excluded.is_active, seq_num = excluded.seq_num, venue_order_id = excluded.venue_order_id,
    estimated_since = CASE WHEN excluded.estimated_since IS NOT NULL THEN coalesce(old.estimated_since, now()) END,
    state = excluded.state,
    -- The row may have been erased since it was read.
    account = CASE WHEN old.ref IS NULL THEN excluded.account ELSE old.account END,
    messages = CASE WHEN old.ref IS NULL OR old.messages IS NOT NULL THEN excluded.messages END
), executions AS (
  INSERT INTO fix_execution
  SELECT order_id, exec_id, venue, trade FROM owned, unnest($21::text[], $22::text[], $23::text[]) e (order_id, exec_id, trade)
  ON CONFLICT (order_id, exec_id, venue) DO UPDATE SET trade = excluded.trade
)
SELECT count(*) = 1 AS "is_owner!" FROM owned
