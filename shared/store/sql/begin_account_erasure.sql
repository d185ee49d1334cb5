-- Takes the account's name, which is $3 as a JSON string, from its entries and from incidents, and finds the intents that still have it.
WITH entries AS (
  DELETE FROM account WHERE (account_key, tenant_id) = ($2, $1)
), incidents AS (
  UPDATE incident SET evidence = without_names(evidence)
  WHERE coalesce(tenant_id, $1) = $1 AND (strpos(evidence, $3) > 0
    -- A venue may write a name that is all digits as a number.
    OR $3 ~ '^"[0-9]+"$' AND strpos(evidence, btrim($3, '"')) > 0)
)
SELECT ref FROM intent WHERE account_key = $2 AND tenant_id + 0 = $1 AND account IS NOT NULL
