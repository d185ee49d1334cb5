-- Tells the relay of the committed outbox entries in $1. Reading can write to the log, and there is no need to wait for that.
SELECT set_config('synchronous_commit', 'off', true),
  count(pg_notify((SELECT outbox_channel FROM ledger_state), outbox_notice(id, topic, body)))
FROM outbox WHERE id = ANY ($1::bigint[])
