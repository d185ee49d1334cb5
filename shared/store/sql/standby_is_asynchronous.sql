-- A role without pg_read_all_stats sees a row for each standby, but not its state. It then goes by the setting.
SELECT count(*) > 0 AND NOT coalesce(bool_or(sync_state IN ('sync', 'quorum')),
                                     current_setting('synchronous_standby_names') <> '') AS "is_asynchronous!"
FROM pg_stat_replication r
WHERE coalesce(state <> 'backup', true) AND application_name <> 'pg_basebackup'
  AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical')
