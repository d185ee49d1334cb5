-- For the connection that runs LISTEN: the server processes that could have written to the outbox themselves.
SELECT pid AS "pid!" FROM pg_stat_activity WHERE usename = session_user
