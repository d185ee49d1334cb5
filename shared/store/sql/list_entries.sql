-- A page of $13 of the tenant's ($1) entries, or of one account's ($2), of the kinds $3, between the keys ($8, $9) and
-- ($10, $11), newest first if $12. Fills may be those of the market $4, or those whose venue's time is from $6 to $7.
-- With $14 it leaves out what moves no money, and may want the asset $5. With $15 it reads only what was booked late.
-- As in `list_intents.sql`, each kind is a sorted range of an index, and the plan is made for the values.
WITH late AS MATERIALIZED (
  SELECT * FROM entry WHERE $15 AND tenant_id = $1 AND venue_at >= $6 AND venue_at < $7
    AND at - venue_at NOT BETWEEN interval '-2 s' AND interval '2 s'
), source AS NOT MATERIALIZED (
  SELECT * FROM entry WHERE NOT $15 UNION ALL SELECT * FROM late WHERE $15
), page AS (
  SELECT e.* FROM unnest($3::text[]::entry_kind[]) wanted (kind), LATERAL (
    SELECT * FROM source
    WHERE (tenant_id = $1 AND $2::uuid IS NULL OR account_key = $2 AND tenant_id + 0 = $1) AND kind = wanted.kind
      AND (at, id) > ($8, $9) AND (at, id) < ($10, $11) AND ($4::text IS NULL OR instrument = $4)
      AND ($6 IS NULL OR venue_at >= $6 AND venue_at < $7)
      AND (NOT $14 OR amounts IS NOT NULL AND (kind = 'opening' OR 0 <> ANY (amounts || fees)))
      AND ($5::text IS NULL OR assets @> ARRAY[$5])
    ORDER BY CASE WHEN $12 THEN at END DESC, CASE WHEN $12 THEN id END DESC, CASE WHEN NOT $12 THEN at END,
      CASE WHEN NOT $12 THEN id END LIMIT $13) e
  ORDER BY CASE WHEN $12 THEN at END DESC, CASE WHEN $12 THEN id END DESC, CASE WHEN NOT $12 THEN at END,
    CASE WHEN NOT $12 THEN id END LIMIT $13
)
SELECT at AS "at!", id AS "id!", tenant_id AS "tenant_id!", kind::text AS "kind!", account_key AS "account_key!",
  (SELECT name FROM account a WHERE (a.account_key, a.tenant_id + 0) = (e.account_key, e.tenant_id)) AS account,
  (SELECT intent_id FROM intent i WHERE NOT $14 AND (i.ref, i.tenant_id + 0) = (e.ref, e.tenant_id)) AS intent_id,
  ref AS reference, venue_at, side::text, instrument, fill_id, quantity::text, price::text, notional::text,
  assets AS "assets!", amounts::text[], fees::text[]
FROM page e
ORDER BY CASE WHEN $12 THEN at END DESC, CASE WHEN $12 THEN id END DESC, CASE WHEN NOT $12 THEN at END,
  CASE WHEN NOT $12 THEN id END
