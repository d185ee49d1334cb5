-- Of the switches that are to be looked at by $1, deletes and returns those that have run out, and postpones those
-- that were renewed.
WITH due AS (
  SELECT account_key, tenant_id, tag, fires_at FROM dead_mans_switch
  WHERE check_at <= $1 ORDER BY check_at LIMIT 500 FOR UPDATE SKIP LOCKED
), renewed AS (
  UPDATE dead_mans_switch s SET check_at = due.fires_at FROM due
  WHERE (s.account_key, s.tenant_id, s.tag) = (due.account_key, due.tenant_id, due.tag) AND due.fires_at > $1
)
DELETE FROM dead_mans_switch s USING due
WHERE (s.account_key, s.tenant_id, s.tag) = (due.account_key, due.tenant_id, due.tag) AND due.fires_at <= $1
RETURNING s.tenant_id, s.account, s.tag
