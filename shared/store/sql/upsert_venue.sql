-- A retired venue comes back into use. Its retirement has left it waiting for a resync.
INSERT INTO venue (name, url, test_url, token_env, token_file, answer_timeout_ms, escalate_after_ms, audit_interval_ms,
  allow_plain_http, commands_per_second, fix)
VALUES ($1, $2, $3, $4, $5, $6::bigint, $7::bigint, $8::bigint, $9, $10::bigint, $11)
ON CONFLICT (name) DO UPDATE SET url = $2, test_url = $3, token_env = $4, token_file = $5, answer_timeout_ms = $6,
  escalate_after_ms = $7, audit_interval_ms = $8, allow_plain_http = $9, commands_per_second = $10, fix = $11,
  retired = false
