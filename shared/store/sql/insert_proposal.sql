-- The intents $8 and $9 have the revisions $10. If the same operator has proposed just this, and it is still pending,
-- that proposal is returned in place of a new one.
WITH same AS (
  SELECT id FROM proposal p
  WHERE status = 'pending' AND (proposed_by, tenant_ids, change, evidence, trial) = ($1, $2, $3, $4, $5)
    AND incident IS NOT DISTINCT FROM $6 AND present_status(p) = 'pending'
    AND ARRAY (SELECT ref FROM proposal_intent WHERE proposal = p.id ORDER BY place) = $9
), new AS (
  INSERT INTO proposal (proposed_by, tenant_ids, change, evidence, trial, incident, ref, intents)
  SELECT $1, $2, $3, $4, $5, $6, $7, cardinality($9) WHERE NOT EXISTS (SELECT FROM same) RETURNING id
), intents AS (
  INSERT INTO proposal_intent (proposal, tenant_id, ref, revision, place)
  SELECT new.id, k.* FROM new, unnest($8::int[], $9::uuid[], $10::int[]) WITH ORDINALITY k
)
SELECT id AS "id!", true AS "is_new!" FROM new UNION ALL SELECT id, false FROM same
