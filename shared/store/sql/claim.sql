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
)
SELECT count(*) AS "won!" FROM won
