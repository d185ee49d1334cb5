-- The first $4 intents of the tenants $1 that were received before $3 and can still trade, at the venue $2 if that is
-- given. The UNKNOWN ones come first.
SELECT i.tenant_id, i.ref AS reference
FROM unnest($1::int[]) t (id), unnest(ARRAY['unknown', 'active']::intent_phase[]) WITH ORDINALITY p (phase, place), LATERAL (
  SELECT tenant_id, ref, received_at FROM intent
  WHERE tenant_id = t.id AND phase = p.phase AND received_at < $3 AND ($2::text IS NULL OR venue = $2)
  ORDER BY received_at LIMIT $4) i
ORDER BY p.place, i.received_at LIMIT $4
