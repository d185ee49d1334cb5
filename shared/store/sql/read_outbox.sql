-- The oldest entries but those in $1. There is no cursor, because a smaller id may commit later (invariant 8).
SELECT id, topic, body FROM outbox WHERE id <> ALL ($1) ORDER BY id LIMIT $2
