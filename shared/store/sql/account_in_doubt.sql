-- An account's UNKNOWN intents, and the orders that have an UNKNOWN amend.
-- `+ 0` keeps the planner from the tenant's index, since the account's is the narrower.
WITH in_doubt AS (SELECT ref, kind, target FROM intent WHERE account_key = $1 AND phase = 'unknown' AND tenant_id + 0 = $2)
SELECT ref AS "reference!" FROM in_doubt
UNION
SELECT target FROM in_doubt WHERE kind = 'amend' AND target IS NOT NULL
