-- Deletes timers that ran out between $2 and $1, about 2,000 intents' worth, and returns the intents that are still
-- due. Most have settled since, and cost one probe and no lock.
WITH free AS (
  SELECT due_at, id, cardinality(refs) AS size FROM watch
  WHERE due_at BETWEEN $2 AND $1 ORDER BY due_at, id LIMIT 500 FOR UPDATE SKIP LOCKED
), taken AS (
  DELETE FROM watch w
  USING (SELECT due_at, id, sum(size) OVER (ORDER BY due_at, id) - size AS before FROM free) f
  WHERE (w.due_at, w.id) = (f.due_at, f.id) AND f.before < 2000
  RETURNING w.tenant_id, w.refs
)
SELECT tenant_id, ARRAY (
  SELECT r FROM unnest(refs) r
  WHERE (SELECT i.due_at FROM intent i WHERE (i.ref, i.tenant_id + 0) = (r, taken.tenant_id)) <= $1) AS "refs!"
FROM taken
