-- The intent with the ref $2, and those that name its id, which is $3 as a JSON string. If the id belongs to an account,
-- that is $4.
SELECT ref FROM intent WHERE tenant_id = $1 AND NOT erased
  AND (ref = $2 OR ($4::uuid IS NULL OR account_key = $4)
    AND (strpos(payload, '"target":' || $3) > 0 OR strpos(payload, '"replaces":' || $3) > 0))
