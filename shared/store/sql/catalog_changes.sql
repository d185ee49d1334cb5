-- What has changed since the version $1, and the version that results. `version` is null if $1 is not in the log.
WITH known AS (
  SELECT seq FROM catalog_change WHERE version = $1 LIMIT 1
), later AS (
  SELECT * FROM catalog_change WHERE seq > (SELECT seq FROM known)
)
SELECT (SELECT catalog_version FROM ledger WHERE EXISTS (SELECT FROM known)) AS version,
  ARRAY (SELECT DISTINCT tenant_id FROM later WHERE tenant_id <> 0) AS "tenant_ids!",
  ARRAY (SELECT key_digest FROM later WHERE key_digest <> '' AND $2) AS "key_digests!",
  EXISTS (SELECT FROM later WHERE tenant_id = 0 AND key_digest = '') AS "venues_changed!"
