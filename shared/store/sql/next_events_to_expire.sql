-- The tenant's ($1) next events on one clock ($2), and whether each is older than $3 seconds. The lock on the
-- clock's mark lets one replica at a time do this.
SELECT seq, extract(epoch FROM now() - at) > $3::float8 AS "is_old!", body FROM event
WHERE tenant_id = $1
  AND seq > (SELECT seq FROM expiry WHERE (tenant_id, of_audit_detail) = ($1, $2) FOR UPDATE SKIP LOCKED)
ORDER BY seq LIMIT 20
