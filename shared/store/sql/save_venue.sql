-- What the ledger has learned of a venue. Each of its journals has a row in `feed`.
WITH saved AS (
  UPDATE venue SET journal_ids = $2, journal = $3, generation = $4, synced_boot = $5, sync_round = $6, replaying = $7,
    retired = $8, link_up_since = $9
  WHERE name = $1 RETURNING name, journal
)
INSERT INTO feed (venue, journal) SELECT name, journal FROM saved WHERE journal IS NOT NULL ON CONFLICT DO NOTHING
