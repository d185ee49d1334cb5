-- The first $8 entries of an order, between the keys ($4, $5) and ($6, $7), and only those of the account $3: a venue's
-- record may have moved the order from another.
SELECT at, id, tenant_id, kind::text AS "kind!", account_key,
  (SELECT name FROM account a WHERE (a.account_key, a.tenant_id + 0) = (e.account_key, e.tenant_id)
    AND o.erased IS NOT TRUE) AS account,
  o.intent_id AS "intent_id?",
  ref AS reference, venue_at, side::text, instrument, fill_id, quantity::text, price::text, notional::text,
  assets, amounts::text[], fees::text[]
FROM entry e
  LEFT JOIN LATERAL (SELECT intent_id, erased FROM intent WHERE (ref, tenant_id + 0) = ($2, $1) LIMIT 1) o ON true
WHERE ref = $2 AND tenant_id + 0 = $1 AND account_key::text = $3::uuid::text AND (at, id) > ($4, $5) AND (at, id) < ($6, $7)
ORDER BY at, id LIMIT $8
