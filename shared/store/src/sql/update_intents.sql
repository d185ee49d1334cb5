UPDATE intent i SET
  state = new.state, shelf = new.shelf, revision = new.revision, permit_at = new.permit_at,
  permit_journal = new.permit_journal, changed_at = new.changed_at, due_at = new.due_at,
  venue_version = new.venue_version, doomed = new.doomed, unfiled_basis = new.unfiled_basis,
  hold = new.hold, traceparent = new.traceparent, progress = new.progress
FROM unnest($1::int[], $2::uuid[],
  $3::text[]::intent_state[], $4::text[]::intent_state[], $5::int[], $6::timestamptz[], $7::int[],
  $8::timestamptz[], $9::timestamptz[], $10::bigint[], $11::bool[], $12::text[],
  $13::text[]::numeric[], $14::text[], $15::text[])
AS new (tenant_id, ref,
  state, shelf, revision, permit_at, permit_journal, changed_at, due_at, venue_version, doomed, unfiled_basis,
  hold, traceparent, progress)
WHERE (i.ref, i.tenant_id) = (new.ref, new.tenant_id)
