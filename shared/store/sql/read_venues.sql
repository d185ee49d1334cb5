SELECT name, url, test_url, token_env, token_file, allow_plain_http, fix, answer_timeout_ms, escalate_after_ms,
  audit_interval_ms, commands_per_second, retired, EXISTS (SELECT FROM halt WHERE halt.venue = venue.name) AS "halted!",
  can_query, can_fence, can_void, features, link_up_since, journal_ids, journal, generation, synced_boot, sync_round,
  replaying
FROM venue
