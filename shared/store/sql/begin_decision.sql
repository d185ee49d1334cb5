-- What every decision starts from. The cap on UNKNOWN intents is looked up for the tenants in $1 only.
SELECT clock_timestamp() AS now, is_intact, pg_postmaster_start_time() AS boot, catalog_version,
  nextval('intent_block') AS first_seq, ARRAY (SELECT id FROM capped_tenant WHERE id = ANY ($1::int[])) AS capped
FROM ledger_state
