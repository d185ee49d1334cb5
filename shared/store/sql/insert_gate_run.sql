-- Records nothing unless the venue $1 still has the addresses that were drilled, $6 and $7.
INSERT INTO gate_run (venue, tenant_id, operator, controls, failed, is_for_one_market)
SELECT name, $2, $3, $4, $5, $8 FROM venue WHERE (name, url, test_url) = ($1, $6, $7)
RETURNING id
