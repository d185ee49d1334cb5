-- The entries in $1, and up to $3 after the id $2.
SELECT id AS "id!", topic AS "topic!", body AS "body!" FROM (
  SELECT id, topic, body FROM outbox WHERE id = ANY ($1)
  UNION ALL
  (SELECT id, topic, body FROM outbox WHERE id > $2 ORDER BY id LIMIT $3)) entries
ORDER BY id
