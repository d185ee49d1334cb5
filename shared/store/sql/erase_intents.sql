-- Takes the names from closed intents and, if $4, their payloads and history too. The ref, the hash, the
-- state and the venue's last figures stay, so a replay is still known and a late record books no money twice.
-- A closed order that is in dispute is left whole, since settling that needs its account and its terms.
WITH erased AS (
  UPDATE intent i SET erased = true, expired = i.expired OR $4, phase = 'erased',
    intent_id = NULL, account = NULL, tag = NULL, traceparent = NULL,
    payload = CASE WHEN NOT $4 THEN without_names(i.payload) END
  FROM unnest($1::int[], $2::uuid[], $3::int[]) k (tenant_id, ref, revision)
  WHERE (i.ref, i.tenant_id + 0) = (k.ref, k.tenant_id)
    -- As one condition on both sides, so that the planner does not start from the intents that pass the first part.
    AND CASE WHEN i.phase NOT IN ('active', 'unknown') AND i.hold = 0
      AND strpos(coalesce(i.progress, ''), '"disputed":true') = 0 THEN i.revision = coalesce(k.revision, i.revision) END
  RETURNING i.tenant_id, i.ref, i.account_key
), fix_messages AS (
  UPDATE fix_request r SET messages = NULL, account = replace(account_key::text, '-', '') FROM erased
  WHERE (r.ref, r.tenant_id) = (erased.ref, erased.tenant_id) AND account_key IS NOT NULL
), history AS (
  DELETE FROM step s USING erased WHERE $4 AND (s.ref, s.tenant_id) = (erased.ref, erased.tenant_id)
)
SELECT count(*) AS "erased!" FROM erased
