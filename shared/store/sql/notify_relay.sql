-- Tells the relay of the committed outbox entries in $1.
SELECT count(pg_notify((SELECT outbox_channel FROM ledger_state), outbox_notice(id, topic, body)))
FROM outbox WHERE id = ANY ($1::bigint[])
