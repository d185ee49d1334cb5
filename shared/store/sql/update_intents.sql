-- The columns that change as an intent moves. The claims and the permit are not among them.
UPDATE intent i SET
  state = new.state, revision = new.revision, changed_at = new.changed_at, due_at = new.due_at,
  venue_version = new.venue_version, cancel_requested = new.cancel_requested,
  cancel_pursued_since = new.cancel_pursued_since, last_step_basis = new.last_step_basis, hold = new.hold,
  traceparent = new.traceparent, progress = new.progress, format = new.format, phase = phase_of(new.state),
  is_partly_filled = new.state = 'VENUE_CONFIRMED_PARTIAL'
FROM (SELECT
  unnest($1::uuid[]) AS ref,
  unnest($2::int[]) AS tenant_id,
  unnest($3::text[])::intent_state AS state,
  unnest($4::int[]) AS revision,
  unnest($5::timestamptz[]) AS changed_at,
  unnest($6::timestamptz[]) AS due_at,
  unnest($7::bigint[]) AS venue_version,
  unnest($8::boolean[]) AS cancel_requested,
  unnest($9::timestamptz[]) AS cancel_pursued_since,
  unnest($10::text[]) AS last_step_basis,
  unnest($11::text[])::numeric AS hold,
  unnest($12::text[]) AS traceparent,
  unnest($13::text[]) AS progress,
  unnest($14::smallint[]) AS format) new
WHERE (i.ref, i.tenant_id + 0) = (new.ref, new.tenant_id)
