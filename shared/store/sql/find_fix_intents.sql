-- The intents at the venue $1 whose refs lie between $2 and $3, as their commands would have been.
SELECT i.tenant_id, i.ref AS reference, (SELECT name FROM tenant WHERE id = i.tenant_id) AS "tenant!",
  i.payload_hash AS "payload_hash!", i.payload AS "payload!", i.account, i.target, i.permit_at IS NOT NULL AS "has_permit!",
  coalesce((SELECT symbol FROM market m WHERE (m.tenant_id, m.instrument) = (i.tenant_id, i.instrument)), i.instrument)
    AS symbol
FROM unnest($2::uuid[], $3::uuid[]) k (low, high) JOIN intent i ON i.ref BETWEEN k.low AND k.high
WHERE i.venue = $1 AND i.payload IS NOT NULL AND i.payload_hash IS NOT NULL AND i.kind <> 'cancel_all'
