-- The columns that say what an intent is and whose. They change only after a venue's record, and rarely.
UPDATE intent i SET
  intent_id = new.intent_id, payload = new.payload, kind = new.kind,
  account_key = new.account_key, account = new.account, instrument = new.instrument, side = new.side,
  venue = new.venue, tag = new.tag
FROM (SELECT
  unnest($1::uuid[]) AS ref,
  unnest($2::int[]) AS tenant_id,
  unnest($3::text[]) AS intent_id,
  unnest($4::text[]) AS payload,
  unnest($5::text[])::intent_kind AS kind,
  unnest($6::uuid[]) AS account_key,
  unnest($7::text[]) AS account,
  unnest($8::text[]) AS instrument,
  unnest($9::text[])::order_side AS side,
  unnest($10::text[]) AS venue,
  unnest($11::text[]) AS tag) new
WHERE (i.ref, i.tenant_id + 0) = (new.ref, new.tenant_id)
