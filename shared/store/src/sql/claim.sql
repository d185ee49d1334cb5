-- The claim: an unsent intent that still has the announced epoch gets the next one. Each winner's
-- command, which the caller has already written out, enters the outbox in the order of arrival.
WITH won AS (
  UPDATE intent i SET state = 'DISPATCHING', claims = i.claims || clock_timestamp(), revision = i.revision + 1
  FROM (SELECT unnest($1), unnest($2), unnest($3), unnest($4), unnest($5), unnest($6))
    AS c (tenant_id, ref, epoch, ordinal, venue, command)
  WHERE (i.ref, i.tenant_id) = (c.ref, c.tenant_id)
    AND i.state IN ('RECEIVED', 'DISPATCHING') AND i.permit_at IS NULL AND i.kind <> 'cancel_all'
    AND cardinality(i.claims) = c.epoch AND i.venue = c.venue
  RETURNING c.ordinal, c.venue, c.command
), sent AS (
  INSERT INTO outbox (topic, body)
  SELECT 'commands.' || venue, '[' || string_agg(command, ',' ORDER BY ordinal) || ']' FROM won GROUP BY venue
)
SELECT count(*) FROM won
