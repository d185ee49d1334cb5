-- An order counts once, however many of its amends are UNKNOWN. A cancel or amend has no hold of its own.
-- `+ 0` keeps the planner from the tenant's index, since the primary key is the narrower.
SELECT t.id AS tenant_id, t.name AS tenant, o.instrument AS "instrument!", o.side::text AS "side!", o.held::text AS "held!"
FROM tenant t, LATERAL (
  SELECT instrument, side, sum(hold) AS held FROM (
    SELECT instrument, side, hold FROM intent WHERE tenant_id = t.id AND phase = 'unknown'
    UNION ALL
    SELECT instrument, side, hold FROM intent WHERE tenant_id + 0 = t.id AND state <> 'UNKNOWN'
      AND ref = ANY (ARRAY (SELECT target FROM intent WHERE tenant_id = t.id AND phase = 'unknown' AND kind = 'amend'))) o
  WHERE hold > 0 GROUP BY instrument, side) o
WHERE t.id = ANY ($1)
