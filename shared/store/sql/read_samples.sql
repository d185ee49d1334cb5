-- The samples of the tenants $1 and of all venues, in $3 spans of the length $2. They end $4 ago, because the sample of
-- this very interval may not be taken yet.
SELECT floor(extract(epoch FROM greatest(now() - $4::interval - at, '0')) / extract(epoch FROM $2::interval))::int
    AS "spans_ago!",
  CASE WHEN series = 'link' THEN name END AS venue, min(value) AS "least!", max(value) AS "greatest!"
FROM sample
WHERE at > now() - $4 - $2 * $3 AND (series = 'link' OR name IN (SELECT name FROM tenant WHERE id = ANY ($1)))
GROUP BY 1, 2
