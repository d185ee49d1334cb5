-- The sums of the fills of each of these orders: $1 tenant ids, $2 refs.
SELECT coalesce(sum(quantity), 0)::text AS "quantity!", coalesce(sum(notional), 0)::text AS "notional!",
  (SELECT coalesce(json_object_agg(asset, fee::text), '{}')::text FROM (
    SELECT asset, sum(fee) AS fee FROM entry, unnest(assets, fees) part (asset, fee)
    WHERE ref = k.ref AND tenant_id + 0 = k.tenant_id GROUP BY asset HAVING sum(fee) <> 0) charged) AS "fees!"
FROM unnest($1::int[], $2::uuid[]) WITH ORDINALITY k (tenant_id, ref, place)
  LEFT JOIN LATERAL (SELECT quantity, notional FROM entry WHERE ref = k.ref AND tenant_id + 0 = k.tenant_id OFFSET 0) e ON true
GROUP BY k.place, k.tenant_id, k.ref ORDER BY k.place
