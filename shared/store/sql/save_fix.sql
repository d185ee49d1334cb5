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
), new_requests AS (
  -- A ClOrdID that has a row already fails the whole step, so none is sent twice.
  INSERT INTO fix_request (venue, cl_ord_id, ref, tenant_id, payload_hash, order_id, account, is_active, seq_num,
    venue_order_id, estimated_since, state, messages)
  SELECT $1, cl_ord_id, ref, tenant_id, payload_hash, order_id, account, is_active, seq_num, venue_order_id,
    CASE WHEN is_estimated THEN now() END, state, messages
  FROM (SELECT unnest($10::text[]) AS cl_ord_id, unnest($11::uuid[]) AS ref, unnest($12::int[]) AS tenant_id,
      unnest($13::bytea[]) AS payload_hash, unnest($14::text[]) AS order_id, unnest($15::text[]) AS account,
      unnest($16::bool[]) AS is_active, unnest($17::bigint[]) AS seq_num, unnest($18::text[]) AS venue_order_id,
      unnest($19::bool[]) AS is_estimated, unnest($20::text[]) AS state, unnest($21::text[]) AS messages FROM owned) n
), changed_requests AS (
  UPDATE fix_request r SET is_active = c.is_active, seq_num = c.seq_num, venue_order_id = c.venue_order_id,
    estimated_since = CASE WHEN c.is_estimated THEN coalesce(r.estimated_since, now()) END, state = c.state,
    -- The row may have been erased since it was read.
    messages = CASE WHEN r.messages IS NOT NULL THEN c.messages END
  FROM (SELECT unnest($22::text[]) AS cl_ord_id, unnest($23::bool[]) AS is_active, unnest($24::bigint[]) AS seq_num,
      unnest($25::text[]) AS venue_order_id, unnest($26::bool[]) AS is_estimated, unnest($27::text[]) AS state,
      unnest($28::text[]) AS messages FROM owned) c
  WHERE (r.cl_ord_id, r.venue) = (c.cl_ord_id, $1)
), executions AS (
  INSERT INTO fix_execution
  SELECT order_id, exec_id, venue, trade FROM owned, unnest($29::text[], $30::text[], $31::text[]) e (order_id, exec_id, trade)
  ON CONFLICT (order_id, exec_id, venue) DO UPDATE SET trade = excluded.trade
)
SELECT count(*) = 1 AS "is_owner!" FROM owned
