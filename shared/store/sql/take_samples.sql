-- Replicas that sample in the same interval ($1) leave one sample.
WITH pruned AS (DELETE FROM sample WHERE at < now() - interval '25 hours')
INSERT INTO sample (at, series, name, value)
SELECT date_bin($1, now(), 'epoch'), * FROM (
  SELECT 'link', name, (link_up_since IS NOT NULL)::int::float8 FROM venue WHERE NOT retired
  UNION ALL
  SELECT 'unknown_age', name, extract(epoch FROM now() - since)::float8 FROM tenant t, LATERAL (
    SELECT min(changed_at) since FROM intent WHERE tenant_id = t.id AND phase = 'unknown') oldest
  WHERE since IS NOT NULL) taken
ON CONFLICT DO NOTHING
