-- The tenant's ($1) last row of events before the first one from the time $2 on. Rows are numbered as they commit, which
-- is within a minute of their time.
WITH first AS (
  SELECT min(seq) AS seq FROM event WHERE tenant_id = $1 AND at >= $2
    AND at < (SELECT min(at) FROM event WHERE tenant_id = $1 AND at >= $2) + interval '1 min'
  GROUP BY tenant_id
)
SELECT seq, at FROM event
WHERE tenant_id = ANY (ARRAY[$1::int]) AND seq < coalesce((SELECT seq FROM first), 9223372036854775807)
ORDER BY tenant_id DESC, seq DESC LIMIT 1
