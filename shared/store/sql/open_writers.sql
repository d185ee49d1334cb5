-- The transactions that have run `join_writers.sql`, and a time before which none of them began. PostgreSQL hides the
-- start of another role's transaction.
SELECT coalesce(array_agg(virtualtransaction), '{}') AS "ids!", least(now(), min(coalesce(xact_start, 'epoch'))) AS "since!"
FROM pg_locks LEFT JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND objid = 'entry'::regclass::oid AND mode = 'ShareLock'
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
