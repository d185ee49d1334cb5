-- In a block, so that `pg_stat_activity` does not show the channel's name.
DO $$ BEGIN EXECUTE format('LISTEN %I', (SELECT outbox_channel FROM ledger_state)); END $$
