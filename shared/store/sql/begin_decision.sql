-- What every decision starts from. The cap on UNKNOWN intents is looked up for the tenants in $1 only.
SELECT clock_timestamp() AS now, is_intact, pg_postmaster_start_time() AS boot, catalog_version,
  nextval('intent_block') AS first_seq, capped.tenants AS capped_tenants, capped.venues AS capped_venues
FROM ledger_state, (
  SELECT coalesce(array_agg(tenant_id), '{}') AS tenants, coalesce(array_agg(venue), '{}') AS venues
  FROM capped_venue WHERE tenant_id = ANY ($1::int[])) capped
