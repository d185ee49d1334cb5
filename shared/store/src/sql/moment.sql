-- See domain::Moment. It is prepared under a name, so that it can share a round trip with BEGIN.
PREPARE moment (integer[]) AS
SELECT clock_timestamp(), is_intact, pg_postmaster_start_time(), nextval('intent_block'),
  ARRAY (SELECT id FROM capped_tenant WHERE id = ANY ($1)), catalog_version
FROM ledger_state
