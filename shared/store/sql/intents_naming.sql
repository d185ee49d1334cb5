-- The intent with the ref $2, and those that name its id, which is $3 as a JSON string.
SELECT ref FROM intent WHERE tenant_id = $1 AND NOT erased
  AND (ref = $2 OR strpos(payload, '"target":' || $3) > 0 OR strpos(payload, '"replaces":' || $3) > 0)
