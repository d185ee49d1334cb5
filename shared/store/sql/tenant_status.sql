SELECT t.name, doubt.count AS "unknown_intents!", doubt.escalations AS "escalations!", doubt.since AS oldest_unknown_since,
  least((SELECT min(received_at) FROM intent
         WHERE tenant_id = t.id AND kind IN ('cancel', 'cancel_all') AND phase IN ('active', 'unknown')),
        (SELECT min(cancel_pursued_since) FROM intent WHERE tenant_id = t.id)) AS oldest_unsettled_cancel_since
FROM tenant t, LATERAL (
  SELECT count(*), min(changed_at) AS since,
    count(*) FILTER (WHERE i.changed_at + v.escalate_after_ms * interval '1 ms' <= now()) AS escalations
  FROM intent i LEFT JOIN venue v ON v.name = i.venue WHERE tenant_id = t.id AND phase = 'unknown') doubt
WHERE t.id = ANY ($1) ORDER BY t.name
