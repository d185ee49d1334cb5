-- Moves a clock's mark to the event $3. The clock of audit detail ($2) also deletes the events up to there. The last
-- row stays, emptied, so that a stream can tell what it has missed.
WITH earlier AS (DELETE FROM event WHERE tenant_id = $1 AND $2 AND seq < $3),
  last AS (UPDATE event SET body = '[]', lanes = '{}' WHERE $2 AND seq = $3)
UPDATE expiry SET seq = $3 WHERE (tenant_id, of_audit_detail) = ($1, $2)
