-- Brings the gaps of the tenant $1 at the venue $2, and their open incidents, up to an audit's findings as of $3.
-- A gap whose incident is resolved goes once its difference ends or changes, so that the next one opens an incident.
WITH found AS (
  SELECT g.incident, i.resolved_at IS NULL AS is_open, g.at_venue - g.in_ledger AS earlier_difference, f.*
  FROM unnest($4::uuid[], $5::text[], $6::text[]::numeric[], $7::text[]::numeric[], $8::text[], $9::text[])
      f (account_key, instrument, at_venue, in_ledger, detail, evidence)
    JOIN position_gap g ON (g.tenant_id, g.venue, g.account_key, g.instrument) = ($1, $2, f.account_key, f.instrument)
    JOIN incident i ON i.id = g.incident
  FOR UPDATE OF g
), ended AS (
  DELETE FROM position_gap g USING found f
  WHERE g.incident = f.incident AND NOT is_open AND (f.at_venue = f.in_ledger OR f.at_venue - f.in_ledger <> earlier_difference)
), figures AS (
  UPDATE position_gap g SET at_venue = f.at_venue, in_ledger = f.in_ledger, compared_at = $3
  FROM found f WHERE g.incident = f.incident AND is_open
)
UPDATE incident i SET detail = f.detail, evidence = f.evidence FROM found f
WHERE i.id = f.incident AND i.resolved_at IS NULL AND i.detail <> f.detail
