-- Opens an incident for each of these positions of the tenant $1 at the venue $2, unless it has a gap already or has
-- moved since it was compared at $3, as it does when an adjustment is approved.
WITH found AS (
  SELECT f.* FROM unnest($4::uuid[], $5::text[], $6::text[]::numeric[], $7::text[]::numeric[], $8::text[], $9::text[], $10::text[])
    f (account_key, instrument, at_venue, in_ledger, detail, evidence, cause)
  WHERE NOT EXISTS (SELECT FROM position_gap g
      WHERE (g.tenant_id, g.venue, g.account_key, g.instrument) = ($1, $2, f.account_key, f.instrument))
    AND in_ledger = coalesce((SELECT net_quantity FROM position p
      WHERE (p.tenant_id, p.account_key, p.instrument) = ($1, f.account_key, f.instrument)), 0)
), opened AS (
  INSERT INTO incident (kind, cause, venue, tenant_id, detail, evidence)
  SELECT 'position_mismatch', cause, $2, $1, detail, evidence FROM found RETURNING id, cause
)
INSERT INTO position_gap (tenant_id, venue, account_key, instrument, incident, at_venue, in_ledger, compared_at)
SELECT $1, $2, account_key, instrument, id, at_venue, in_ledger, $3 FROM found JOIN opened USING (cause)
