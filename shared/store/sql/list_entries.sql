-- A page of $13 of the tenant's ($1) entries, or of one account's ($2), of the kinds $3, between the keys ($8, $9) and
-- ($10, $11), newest first if $12. Fills may be those of the market $4, or those whose venue's time is from $6 to $7.
-- With $14 it leaves out what moves no money, and may want the asset $5. With $15 it reads only what was booked late.
-- As in `list_intents.sql`, each kind is a sorted range of an index, and the plan is made for the values.
-- Each entry that is wanted comes from one branch of `source`; a WHERE in a branch would hide its index's order. An
-- account's entries always come from the account's index, which is why its market is compared in a way that none serves.
WITH late AS MATERIALIZED (
  SELECT * FROM entry WHERE $15 AND tenant_id = $1 AND venue_at >= $6 AND venue_at < $7 AND at BETWEEN $8 AND $10
    AND at - venue_at NOT BETWEEN interval '-2 s' AND interval '2 s'
), source AS NOT MATERIALIZED (
  SELECT *, $15 AS is_wanted, $5::text COLLATE "C" AS asset FROM late
  UNION ALL SELECT *, NOT $15 AND ($5 IS NULL OR $2::uuid IS NOT NULL AND $5 = ANY (assets)), $5 COLLATE "C" FROM entry
  UNION ALL SELECT *, $2 IS NULL AND $5 IS NOT NULL AND cardinality(assets) >= 1, assets[1] FROM entry
  UNION ALL SELECT *, $2 IS NULL AND $5 IS NOT NULL AND cardinality(assets) >= 2, assets[2] FROM entry
  UNION ALL SELECT *, $2 IS NULL AND $5 IS NOT NULL AND cardinality(assets) >= 3, assets[3] FROM entry
  UNION ALL SELECT *, $2 IS NULL AND $5 IS NOT NULL AND cardinality(assets) >= 4 AND $5 = ANY (assets[4:]),
    $5 COLLATE "C" FROM entry
), page AS (
  SELECT e.* FROM unnest($3::text[]::entry_kind[]) wanted (kind), LATERAL (
    SELECT * FROM source
    WHERE is_wanted AND tenant_id + 0 = $1 AND (tenant_id = $1 OR $2 IS NOT NULL OR $4::text IS NOT NULL OR $5 IS NOT NULL)
      AND ($2 IS NULL OR account_key = $2) AND kind = wanted.kind AND (at, id) > ($8, $9) AND (at, id) < ($10, $11)
      AND ($4 IS NULL OR CASE WHEN $2 IS NULL THEN instrument = $4 ELSE instrument IS NOT DISTINCT FROM $4 END)
      AND ($5 IS NULL OR asset = $5)
      AND ($6 IS NULL OR venue_at >= $6 AND venue_at < $7)
      AND (NOT $14 OR amounts IS NOT NULL AND (kind = 'opening' OR 0 <> ANY (amounts || fees)))
    ORDER BY CASE WHEN $12 THEN at END DESC, CASE WHEN $12 THEN id END DESC, CASE WHEN NOT $12 THEN at END,
      CASE WHEN NOT $12 THEN id END LIMIT $13) e
  ORDER BY CASE WHEN $12 THEN at END DESC, CASE WHEN $12 THEN id END DESC, CASE WHEN NOT $12 THEN at END,
    CASE WHEN NOT $12 THEN id END LIMIT $13
)
SELECT at AS "at!", id AS "id!", tenant_id AS "tenant_id!", kind::text AS "kind!", account_key AS "account_key!",
  (SELECT name FROM account a WHERE (a.account_key, a.tenant_id + 0) = (e.account_key, e.tenant_id)
    AND o.erased IS NOT TRUE) AS account,
  o.intent_id AS "intent_id?",
  ref AS reference, venue_at, side::text, instrument, fill_id, quantity::text, price::text, notional::text,
  assets AS "assets!", amounts::text[], fees::text[]
FROM page e
  LEFT JOIN LATERAL (SELECT intent_id, erased FROM intent WHERE (ref, tenant_id + 0) = (e.ref, e.tenant_id) LIMIT 1) o ON true
ORDER BY CASE WHEN $12 THEN at END DESC, CASE WHEN $12 THEN id END DESC, CASE WHEN NOT $12 THEN at END,
  CASE WHEN NOT $12 THEN id END
