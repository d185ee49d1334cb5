INSERT INTO intent (ref, seq, received_at, tenant_id, kind, account_key, target, deadline, side, intent_id, account,
  instrument, venue, payload_hash, payload, state, phase, revision, permit_journal, permit_at, changed_at, venue_version,
  cancel_requested, claims, last_step_basis, hold, progress, actor)
SELECT ref, n, at, tenant_id, CASE phase WHEN 'applied' THEN 'cancel' ELSE 'place' END::intent_kind, account_key, target,
  at + interval '30 s', side, ref::text, account, instrument, 'bench', sha256(convert_to(payload, 'UTF8')), payload,
  ('VENUE_CONFIRMED_' || upper(phase::text))::intent_state, phase, 3, 1, at, at, 1,
  false, ARRAY[at], CASE WHEN phase <> 'filled' THEN 'venue_answer' END, 0, progress, '{"key":1}'
FROM (
  SELECT *, CASE phase WHEN 'applied' THEN md5((n - 1)::text)::uuid END AS target,
    CASE phase WHEN 'applied' THEN format('{"kind":"cancel","target":"%s"}', md5((n - 1)::text)::uuid)
    ELSE format('{"account":"%s","instrument":"%s","kind":"place","order_type":"limit","post_only":false,"price":"%s",'
      '"quantity":"%s","side":"%s","time_in_force":"gtc"}', account, instrument, price, quantity, side) END AS payload,
    CASE phase WHEN 'applied' THEN format('{"acknowledgment":{"version":1,"at":%s},"journal":1}', to_json(at))
    ELSE format('{"acknowledgment":{"venue_order_id":"P%s","version":1,"quantity":"%s","price":"%s",%s,"at":%s},"journal":1}',
      n, quantity, price,
      CASE phase WHEN 'canceled' THEN '"filled_quantity":"0","filled_notional":"0"'
      ELSE format('"filled_quantity":"%s","filled_notional":"%s","fees":{"USD":"%s"}', quantity, notional, fee) END,
      to_json(at)) END AS progress
  FROM past OFFSET 0) described
