-- The send permit (invariant 3). See domain's `permit.rs`.
-- $1 to $4 list the commands, $5 is the latest format that this replica can read, and $6 is the venue.
WITH ready AS MATERIALIZED (
  SELECT journal, generation, features FROM venue
  WHERE name = $6 AND NOT retired AND journal IS NOT NULL AND (generation IS NOT NULL OR NOT can_void)
    AND synced_boot = pg_postmaster_start_time() AND (SELECT is_intact FROM ledger_state)
), halts AS MATERIALIZED (
  SELECT * FROM halt WHERE account_key IS NULL
), tenant_names AS MATERIALIZED (
  SELECT jsonb_object_agg(id, name) AS by_id FROM tenant WHERE id = ANY ($1::int[])
)
UPDATE intent i SET permit_at = clock_timestamp(), permit_journal = (SELECT journal FROM ready)
FROM (SELECT unnest($1::int[]) AS tenant_id, unnest($2::uuid[]) AS ref, unnest($3::int[]) AS epoch,
        unnest($4::int[]) AS ordinal) c
WHERE (i.ref, i.tenant_id + 0) = (c.ref, c.tenant_id)
  -- At most once: the trigger `permit_is_for_ever` lets nothing clear `permit_at`, so this holds only once.
  AND i.permit_at IS NULL AND i.state = 'DISPATCHING' AND cardinality(i.claims) = c.epoch
  -- The command can go at once. Otherwise the intent stays unsent, and does not become UNKNOWN for nothing.
  AND i.venue = $6 AND EXISTS (SELECT FROM ready)
  -- The venue would skip a term that it has not declared.
  AND (i.features IS NULL OR i.features <@ (SELECT features FROM ready))
  AND i.format <= $5 AND i.payload_hash = sha256(convert_to(i.payload, 'UTF8'))
  -- It is still wanted. No deadline, cap or halt stops a cancel (invariant 10).
  AND (i.kind = 'cancel' OR (
    i.deadline >= clock_timestamp() AND NOT i.cancel_requested
    AND i.tenant_id <> ALL (ARRAY (SELECT tenant_id FROM capped_venue WHERE tenant_id = ANY ($1) AND venue = $6))
    -- In each pair the first EXISTS runs once, and usually spares every row the second.
    AND NOT (EXISTS (SELECT FROM halt WHERE tenant_id = ANY ($1) AND account_key IS NOT NULL)
      AND EXISTS (SELECT FROM halt h WHERE (h.tenant_id, h.account_key) = (i.tenant_id, i.account_key)))
    AND NOT (EXISTS (SELECT FROM halts) AND EXISTS (SELECT FROM halts h WHERE h.venue = i.venue
      OR (h.tenant_id = i.tenant_id AND coalesce(h.instrument, i.instrument) = i.instrument)))))
RETURNING c.ordinal AS "ordinal!", (SELECT by_id FROM tenant_names) ->> i.tenant_id::text AS "tenant!",
  i.payload_hash AS "payload_hash!", i.payload AS "payload!", i.account, i.deadline, i.target,
  coalesce((SELECT symbol FROM market m WHERE (m.tenant_id, m.instrument) = (i.tenant_id, i.instrument)), i.instrument)
    AS symbol,
  (SELECT generation FROM ready) AS generation
