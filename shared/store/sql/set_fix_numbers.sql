-- An operator sets the numbers $2 and $3, or with $4 asks for a reset. The owner loses the session, and logs on again.
UPDATE fix_session SET next_inbound = coalesce($2, next_inbound), next_outbound = coalesce($3, next_outbound),
  resets = resets + coalesce($3 < next_outbound, false)::int, reset_wanted = $4, has_logged_on = false,
  connection = NULL, connected_at = now(), state = 'down', detail = 'an operator has changed the numbers', checked_at = now()
WHERE venue = $1
