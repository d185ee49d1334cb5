INSERT INTO step (ref, tenant_id, revision, at, state, claim_epoch, venue_version, basis, fill_id, fill_quantity, fill_price)
SELECT
  unnest($1::uuid[]) AS ref,
  unnest($2::int[]) AS tenant_id,
  unnest($3::int[]) AS revision,
  unnest($4::timestamptz[]) AS at,
  unnest($5::text[])::intent_state AS state,
  unnest($6::int[]) AS claim_epoch,
  unnest($7::bigint[]) AS venue_version,
  unnest($8::text[]) AS basis,
  unnest($9::text[]) AS fill_id,
  unnest($10::text[])::numeric AS fill_quantity,
  unnest($11::text[])::numeric AS fill_price
