-- Rows of events from $1 on, of the tenant $5 if that is given. The cursor's own row comes first, to show that it is
-- still there. A row has its body only if it is of a tenant in $2, has the lane $3 if that is given, and is not before
-- $4. The page ends after about 500 kB of bodies.
WITH page AS (
  SELECT seq, at, tenant_id, body,
    tenant_id = ANY ($2) AND ($3::bigint IS NULL OR $3 = ANY (lanes)) AND seq >= $4 AS is_wanted
  FROM event WHERE seq >= $1 AND ($5::int IS NULL OR tenant_id = $5) ORDER BY seq LIMIT 1000
), measured AS (
  SELECT *, sum(CASE WHEN is_wanted THEN octet_length(body) ELSE 0 END)
    OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 2 PRECEDING) AS bytes_before
  FROM page
)
SELECT seq, at, tenant_id, octet_length(body) = length('[]') AS "has_expired!", CASE WHEN is_wanted THEN body END AS body
FROM measured WHERE coalesce(bytes_before, 0) < 500000 ORDER BY seq
