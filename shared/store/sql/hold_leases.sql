-- Takes or renews the leases in $1, which is sorted, for the holder $2. Those that another replica holds are passed
-- over first, so that asking for them locks and writes nothing.
INSERT INTO lease (name, holder, expires_at)
SELECT wanted, $2, now() + $3 FROM unnest($1::text[]) wanted
WHERE NOT EXISTS (SELECT FROM lease WHERE name = wanted AND holder <> $2 AND expires_at >= now())
ON CONFLICT (name) DO UPDATE SET holder = $2, expires_at = excluded.expires_at
WHERE lease.holder = $2 OR lease.expires_at < now()
RETURNING name
