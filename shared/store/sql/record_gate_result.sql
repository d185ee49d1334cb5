-- Records nothing unless the market's venue still has the addresses that were drilled, $6 and $7.
INSERT INTO gate_result (tenant_id, instrument, failed, operator, controls)
SELECT tenant_id, instrument, $3, $4, $5 FROM market JOIN venue ON venue.name = market.venue
WHERE (tenant_id, instrument, url, test_url) = ($1, $2, $6, $7)
ON CONFLICT (tenant_id, instrument) DO UPDATE SET at = now(), failed = $3, operator = $4, controls = $5
