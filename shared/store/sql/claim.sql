-- The claim: an unsent intent that still has the announced epoch gets the next one. Each winner's command, which
-- the caller has already written out, enters the outbox in the order of arrival. See domain's `permit.rs`.
WITH won AS (
  UPDATE intent i SET state = 'DISPATCHING', claims = i.claims || clock_timestamp(), revision = i.revision + 1
  FROM (SELECT unnest($1::int[]) AS tenant_id, unnest($2::uuid[]) AS ref, unnest($3::int[]) AS epoch,
          unnest($4::int[]) AS ordinal, unnest($5::text[]) AS venue, unnest($6::text[]) AS command) c
  WHERE (i.ref, i.tenant_id + 0) = (c.ref, c.tenant_id)
    AND i.state IN ('RECEIVED', 'DISPATCHING') AND i.permit_at IS NULL AND i.kind <> 'cancel_all'
    AND cardinality(i.claims) = c.epoch AND i.venue = c.venue
  RETURNING c.ordinal, c.venue, c.command
), sent AS (
  INSERT INTO outbox (topic, body)
  SELECT 'commands.' || venue, '[' || string_agg(command, ',' ORDER BY ordinal) || ']' FROM won GROUP BY venue
  RETURNING id, topic, body
)
SELECT (SELECT count(*) FROM won) AS "won!",
  -- The commit does not wait for the disk. Nothing is sent before its permit has committed, and that flushes the log
  -- up to there, on a synchronous standby too. A claim that is lost before then is repeated by the sweep.
  set_config('synchronous_commit', 'off', true),
  (SELECT count(pg_notify((SELECT outbox_channel FROM ledger_state), outbox_notice(id, topic, body))) FROM sent) AS notices
