-- Takes the names from a batch of the tenant's ($1) accounts that have had no entry for $2 seconds and have no valid key.
-- Returns how many accounts it looked at.
WITH due AS MATERIALIZED (
  SELECT account_key, greatest(
    (SELECT max(at) FROM unnest(enum_range('funding'::entry_kind, NULL)) wanted (kind), LATERAL (
      SELECT at FROM entry WHERE account_key = a.account_key AND kind = wanted.kind ORDER BY at DESC LIMIT 1) latest),
    (SELECT now() FROM api_key WHERE account_key = a.account_key AND revoked_at IS NULL
      AND coalesce(expires_at > now(), true) LIMIT 1),
    used_at) AS used_at
  FROM account a WHERE tenant_id = $1 AND used_at < now() - make_interval(secs => $2)
  LIMIT 1000 FOR UPDATE SKIP LOCKED
), kept AS (
  UPDATE account a SET used_at = due.used_at FROM due
  WHERE (a.account_key, a.tenant_id + 0) = (due.account_key, $1) AND due.used_at >= now() - make_interval(secs => $2)
), erased AS (
  DELETE FROM account a USING due
  WHERE (a.account_key, a.tenant_id + 0) = (due.account_key, $1) AND due.used_at < now() - make_interval(secs => $2)
)
SELECT count(*) AS "count!" FROM due
