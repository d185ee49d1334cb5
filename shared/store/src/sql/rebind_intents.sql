UPDATE intent i SET
  intent_id = new.intent_id, payload = new.payload, kind = new.kind, account_key = new.account_key,
  account = new.account, instrument = new.instrument, side = new.side, venue = new.venue
FROM unnest($1::int[], $2::uuid[], $3::text[], $4::text[], $5::text[]::intent_kind[], $6::uuid[], $7::text[],
  $8::text[], $9::text[]::order_side[], $10::text[])
AS new (tenant_id, ref, intent_id, payload, kind, account_key, account, instrument, side, venue)
WHERE (i.ref, i.tenant_id) = (new.ref, new.tenant_id)
