-- The send permit (invariant 3). Nothing ever clears permit_at, so this succeeds once for an intent.
WITH ready AS MATERIALIZED (
  SELECT journal, generation FROM venue
  WHERE name = $5 AND journal IS NOT NULL AND (generation IS NOT NULL OR NOT can_void)
    AND synced_boot = pg_postmaster_start_time() AND (SELECT is_intact FROM ledger_state)
), halts AS MATERIALIZED (
  SELECT * FROM halt
), tenants AS MATERIALIZED (
  SELECT id, name FROM tenant WHERE id = ANY ($1)
)
UPDATE intent i SET permit_at = clock_timestamp(), permit_journal = (SELECT journal FROM ready)
FROM (SELECT unnest($1), unnest($2), unnest($3), unnest($4)) AS c (tenant_id, ref, epoch, ordinal)
WHERE (i.ref, i.tenant_id) = (c.ref, c.tenant_id)
  AND EXISTS (SELECT FROM ready)
  AND i.state = 'DISPATCHING' AND cardinality(i.claims) = c.epoch AND i.permit_at IS NULL AND i.venue = $5
  -- No deadline, cap or halt stops a cancel (invariant 10).
  AND (i.kind = 'cancel' OR (
    i.deadline >= clock_timestamp() AND NOT i.doomed
    AND i.tenant_id <> ALL (ARRAY (SELECT id FROM capped_tenant WHERE id = ANY ($1)))
    AND NOT (EXISTS (SELECT FROM halts) AND EXISTS (SELECT FROM halts h WHERE h.venue = i.venue
      OR (h.tenant_id = i.tenant_id AND coalesce(h.instrument, i.instrument) = i.instrument)))))
RETURNING c.ordinal, (ARRAY (SELECT name FROM tenants))[array_position(ARRAY (SELECT id FROM tenants), i.tenant_id)],
  i.payload_hash, i.payload, i.account, i.instrument, i.deadline, i.target, (SELECT generation FROM ready)
