-- See `writers.rs`.
SELECT pg_advisory_xact_lock_shared('entry'::regclass::oid::bigint)
