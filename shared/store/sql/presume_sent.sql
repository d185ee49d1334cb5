-- Lost history may have taken an intent's permit with it, so an unsent intent is given one that nobody holds
-- (invariant 12). This needs nothing from the payload, so it covers rows that this replica cannot read.
UPDATE intent i SET permit_at = clock_timestamp(), permit_journal = (SELECT journal FROM venue WHERE name = i.venue)
FROM (SELECT unnest($1::int[]) AS tenant_id, unnest($2::uuid[]) AS ref) k
WHERE (i.ref, i.tenant_id + 0) = (k.ref, k.tenant_id) AND NOT (SELECT is_intact FROM ledger_state)
  AND i.permit_at IS NULL AND i.state IN ('RECEIVED', 'DISPATCHING') AND i.kind <> 'cancel_all'
