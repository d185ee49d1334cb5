//! What the adapter learns about a venue: its link, its journal, its generation and its feed.

use crate::decide::open_incidents;
use crate::recovery::declare_lost;
use crate::{Result, Store};
use domain::{Incident, IncidentKind, Journal, Timestamp, Venue};
use protocol::topics::FeedPosition;
use protocol::venue::Info;
use sqlx::{PgConnection, query, query_as, query_scalar};

impl Store {
    /// `None` means that the link is down. It writes only what has changed.
    pub async fn note_link(&self, venue: &str, info: Option<&Info>) -> Result<()> {
        const DOWN: &str =
            "UPDATE venue SET link_up_since = NULL WHERE name = $1 AND link_up_since IS NOT NULL";
        const UP: &str = "
            UPDATE venue SET link_up_since = coalesce(link_up_since, now()), can_query = $2, can_fence = $3, can_void = $4
            WHERE name = $1 AND (link_up_since IS NULL OR (can_query, can_fence, can_void) <> ($2, $3, $4))";
        let statement = match info {
            None => query(DOWN).bind(venue),
            Some(info) => query(UP).bind(venue).bind(info.can_query).bind(info.can_fence).bind(info.can_void),
        };
        Ok(statement.execute(&self.pool).await.map(drop)?)
    }

    /// Takes `journal_id` as the venue's journal. If it had another, it has lost history, and is halted.
    pub async fn meet_journal(&self, venue: &str, journal_id: &str) -> Result<()> {
        const LOCK: &str =
            "SELECT journal_ids[journal], sync_round FROM venue WHERE name = $1 FOR NO KEY UPDATE";
        const SWITCH: &str = "
            WITH switched AS (
                UPDATE venue SET
                    journal_ids = CASE WHEN $2 = ANY (journal_ids) THEN journal_ids ELSE journal_ids || $2 END,
                    journal = array_position(journal_ids || $2, $2)
                WHERE name = $1 RETURNING name, journal)
            INSERT INTO feed (venue, journal) SELECT * FROM switched ON CONFLICT DO NOTHING";
        let mut tx = self.pool.begin().await?;
        let (known, round): (Option<String>, i32) = query_as(LOCK).bind(venue).fetch_one(&mut *tx).await?;
        if known.as_deref() != Some(journal_id) {
            query(SWITCH).bind(venue).bind(journal_id).execute(&mut *tx).await?;
            if let Some(known) = known {
                let detail =
                    format!("The venue has lost history: its journal was {known}, and is {journal_id}.");
                halt(&mut tx, Incident::at_venue(IncidentKind::JournalChanged, venue, round, detail)).await?;
            }
        }
        crate::commit(tx).await?;
        self.refresh_catalog().await.map(drop)
    }

    /// False if the venue's state has moved on since `venue` was read, and so the generation is not kept.
    pub async fn keep_generation(&self, venue: &Venue, generation: &str) -> Result<bool> {
        const SQL: &str = "UPDATE venue SET generation = $3 WHERE name = $1 AND sync_round = $2";
        let kept =
            query(SQL).bind(&venue.name).bind(venue.sync_round).bind(generation).execute(&self.pool).await?;
        Ok(kept.rows_affected() == 1)
    }

    /// The venue called a command void. If that was under the current generation, someone else is
    /// using this ledger's token, or this is a stale copy of the ledger.
    pub async fn generation_was_void(&self, venue: &str, generation: &str) -> Result<()> {
        const IS_CURRENT: &str = "
            SELECT sync_round FROM venue
            WHERE name = $1 AND generation = $2 AND synced_boot = pg_postmaster_start_time() FOR NO KEY UPDATE";
        let mut tx = self.pool.begin().await?;
        if let Some(round) =
            query_scalar::<_, i32>(IS_CURRENT).bind(venue).bind(generation).fetch_optional(&mut *tx).await?
        {
            let detail =
                "The venue voided the ledger's current generation. Something else may be using its token.";
            halt(&mut tx, Incident::at_venue(IncidentKind::GenerationVoid, venue, round, detail)).await?;
        }
        crate::commit(tx).await
    }

    /// Old commands are void and the feed is read out, all since `venue` was read and Postgres started at
    /// `boot`. If anything was lost again meanwhile, this does nothing.
    pub async fn finish_sync(&self, venue: &Venue, boot: Timestamp) -> Result<()> {
        const SQL: &str = "
            UPDATE venue SET synced_boot = $3, replaying = false
            WHERE name = $1 AND sync_round = $2 AND pg_postmaster_start_time() = $3
              AND (SELECT is_intact FROM ledger_state)";
        query(SQL).bind(&venue.name).bind(venue.sync_round).bind(boot).execute(&self.pool).await?;
        Ok(())
    }

    /// Everything before this position is recorded.
    pub async fn feed_position(&self, venue: &str, journal: Journal) -> Result<FeedPosition> {
        const SQL: &str = "SELECT after, skip FROM feed WHERE venue = $1 AND journal = $2";
        let (after, skip): (i64, i32) = query_as(SQL).bind(venue).bind(journal).fetch_one(&self.pool).await?;
        Ok(FeedPosition { after: after as u64, skip: skip as u32 })
    }

    /// The venue no longer has its feed after `from`, and goes on after `to`.
    pub async fn skip_feed(&self, venue: &str, journal: Journal, from: u64, to: u64) -> Result<()> {
        const SQL: &str = "
            UPDATE feed SET after = $4, skip = 0, gap_after = $3 WHERE venue = $1 AND journal = $2 AND after = $3
            RETURNING (SELECT synced_boot <> pg_postmaster_start_time() FROM venue WHERE name = $1) IS TRUE";
        let mut tx = self.pool.begin().await?;
        let skip = query_scalar(SQL).bind(venue).bind(journal).bind(from as i64).bind(to as i64);
        if let Some(is_after_restart) = skip.fetch_optional(&mut *tx).await? {
            let detail =
                format!("The venue's feed could not be read after {from}; reading goes on after {to}.");
            let incident =
                Incident::at_venue(IncidentKind::FeedGap, venue, format_args!("{journal}/{from}"), detail);
            open_incidents(&mut tx, &[incident]).await?;
            // Only the feed can tell a restart from a restore, so what looks unsent may have been sent.
            if is_after_restart {
                declare_lost(&mut tx, "PostgreSQL restarted, and a venue's feed has a gap").await?;
            }
        }
        crate::commit(tx).await
    }

    /// Where the feed's latest gap began, unless an audit has made up for it.
    pub async fn open_gap(&self, venue: &str, journal: Journal) -> Result<Option<i64>> {
        const SQL: &str = "SELECT gap_after FROM feed WHERE venue = $1 AND journal = $2";
        Ok(query_scalar(SQL).bind(venue).bind(journal).fetch_one(&self.pool).await?)
    }

    /// A later gap stays open.
    pub async fn close_gap(&self, venue: &str, journal: Journal, gap: i64) -> Result<()> {
        const SQL: &str =
            "UPDATE feed SET gap_after = NULL WHERE venue = $1 AND journal = $2 AND gap_after = $3";
        Ok(query(SQL).bind(venue).bind(journal).bind(gap).execute(&self.pool).await.map(drop)?)
    }
}

/// Halts the incident's venue until an operator resumes it, and has it resynced before any permit.
async fn halt(db: &mut PgConnection, incident: Incident) -> Result<()> {
    const SQL: &str = "
        WITH reset AS (UPDATE venue SET synced_boot = NULL, sync_round = sync_round + 1 WHERE name = $1)
        INSERT INTO halt (venue, reason) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    query(SQL).bind(&incident.venue).bind(&incident.detail).execute(&mut *db).await?;
    open_incidents(db, &[incident]).await
}
