-- The time is read now, and not when the transaction began, so an order's entries follow each other as its locks did.
INSERT INTO entry (at, tenant_id, kind, account_key, ref, venue_at, side, instrument, fill_id, quantity, price, notional,
  assets, amounts, fees)
SELECT (SELECT clock_timestamp()),
  unnest($1::int[]) AS tenant_id,
  unnest($2::text[])::entry_kind AS kind,
  unnest($3::uuid[]) AS account_key,
  unnest($4::uuid[]) AS ref,
  unnest($5::timestamptz[]) AS venue_at,
  unnest($6::text[])::order_side AS side,
  unnest($7::text[]) AS instrument,
  unnest($8::text[]) AS fill_id,
  unnest($9::text[])::numeric AS quantity,
  unnest($10::text[])::numeric AS price,
  unnest($11::text[])::numeric AS notional,
  unnest($12::text[])::text[] AS assets,
  unnest($13::text[])::numeric[] AS amounts,
  unnest($14::text[])::numeric[] AS fees
