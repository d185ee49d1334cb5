-- No ON CONFLICT: if another transaction recorded one of these ids first, the whole batch is decided
-- again, and then finds it.
INSERT INTO intent (
  tenant_id, ref,
  state, shelf, revision, permit_at, permit_journal, changed_at, due_at, venue_version, doomed, unfiled_basis,
  hold, traceparent, progress,
  intent_id, payload, kind, account_key, account, instrument, side, venue,
  seq, received_at, payload_hash, target, deadline, claims)
SELECT tenant_id, ref,
  state, shelf, revision, permit_at, permit_journal, changed_at, due_at, venue_version, doomed, unfiled_basis,
  hold, traceparent, progress,
  intent_id, payload, kind, account_key, account, instrument, side, venue,
  seq, received_at, payload_hash, target, deadline, CASE WHEN claimed THEN ARRAY[received_at] ELSE '{}' END
FROM unnest($1::int[], $2::uuid[],
  $3::text[]::intent_state[], $4::text[]::intent_state[], $5::int[], $6::timestamptz[], $7::int[],
  $8::timestamptz[], $9::timestamptz[], $10::bigint[], $11::bool[], $12::text[],
  $13::text[]::numeric[], $14::text[], $15::text[],
  $16::text[], $17::text[], $18::text[]::intent_kind[], $19::uuid[], $20::text[], $21::text[],
  $22::text[]::order_side[], $23::text[],
  $24::bigint[], $25::timestamptz[], $26::bytea[], $27::uuid[], $28::timestamptz[], $29::bool[])
AS new (tenant_id, ref,
  state, shelf, revision, permit_at, permit_journal, changed_at, due_at, venue_version, doomed, unfiled_basis,
  hold, traceparent, progress,
  intent_id, payload, kind, account_key, account, instrument, side, venue,
  seq, received_at, payload_hash, target, deadline, claimed)
