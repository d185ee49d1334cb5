-- Takes the names from the evidence of the tenant's ($1) incidents that were resolved over $3 seconds ago. The clock
-- of audit detail ($2) takes all of the evidence.
UPDATE incident SET evidence = CASE WHEN NOT $2 THEN without_names(evidence) END
WHERE extract(epoch FROM now() - resolved_at) > $3::float8
  AND coalesce(tenant_id = $1,
    -- A record that was set aside has no known owner. It follows the clocks of the tenant that it names or, if it
    -- names none, the shortest clocks among its venue's tenants.
    (SELECT id = $1 FROM tenant WHERE name = substring(evidence FROM '"tenant"\s*:\s*"([^"]*)')),
    venue IN (SELECT venue FROM market WHERE tenant_id = $1))
  AND evidence IS DISTINCT FROM CASE WHEN NOT $2 THEN without_names(evidence) END
