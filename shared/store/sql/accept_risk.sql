-- Records nothing unless the control $3 failed in the market's latest result.
INSERT INTO accepted_risk (tenant_id, instrument, control, operator, reason)
SELECT tenant_id, instrument, $3, $4, $5 FROM gate_result WHERE (tenant_id, instrument) = ($1, $2) AND $3 = ANY (failed)
ON CONFLICT (tenant_id, instrument, control) DO UPDATE SET at = now(), operator = $4, reason = $5
