//! What the adapter learns about a venue: its link, its journal, its generation and its feed.

use crate::catalog::Needed;
use crate::decide::open_incidents;
use crate::operator::{LEDGER, NewAction};
use crate::recovery::declare_lost;
use crate::rows::text;
use crate::{Result, Store};
use domain::{DbState, Incident, IncidentKind, Journal, Timestamp, Venue};
use protocol::operator::{Scope, Verb};
use protocol::topics::FeedPosition;
use protocol::venue::Info;
use sqlx::{PgConnection, query, query_file, query_scalar};

impl Store {
    /// `None` means that the link is down. It writes only what has changed.
    pub async fn note_link(&self, venue: &str, info: Option<&Info>) -> Result<()> {
        let statement = match info {
            None => query!("UPDATE venue SET link_up_since = NULL WHERE name = $1 AND link_up_since IS NOT NULL", venue),
            Some(info) => query!(
                "UPDATE venue SET link_up_since = coalesce(link_up_since, now()), can_query = $2, can_fence = $3, can_void = $4,
                   features = $5
                 WHERE name = $1 AND NOT retired
                   AND (link_up_since IS NULL OR (can_query, can_fence, can_void, features) <> ($2, $3, $4, $5))",
                venue,
                info.can_query,
                info.can_fence,
                info.can_void,
                &Vec::from_iter(info.features.iter().map(text)),
            ),
        };
        statement.execute(&self.pool).await?;
        Ok(())
    }

    /// This replica cannot reach the venue. The link counts as down unless another replica leads under `lease`.
    pub async fn note_no_link(&self, venue: &str, lease: &str) -> Result<()> {
        query!(
            "UPDATE venue SET link_up_since = NULL WHERE name = $1 AND link_up_since IS NOT NULL
               AND NOT EXISTS (SELECT FROM lease WHERE name = $2 AND expires_at >= now())",
            venue,
            lease
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// See [`Venue::meet_journal`].
    pub async fn meet_journal(&self, venue: &str, journal_id: &str) -> Result<()> {
        self.change_venue(venue, |venue, _| venue.meet_journal(journal_id)).await?;
        self.refresh_venues().await.map(drop)
    }

    /// False if another round of resync has begun since `venue` was read, and so the generation is not kept.
    pub async fn keep_generation(&self, venue: &Venue, generation: &str) -> Result<bool> {
        let mut is_kept = false;
        self.change_venue(&venue.name, |latest, _| {
            is_kept = latest.keep_generation(generation, venue.sync_round);
            None
        })
        .await?;
        Ok(is_kept)
    }

    /// See [`Venue::notice_void`].
    pub async fn generation_was_void(&self, venue: &str, generation: &str) -> Result<()> {
        self.change_venue(venue, |venue, state| venue.notice_void(generation, state)).await
    }

    /// Old commands were voided and the feed was read to its end, all since `venue` was read and PostgreSQL started
    /// at `boot`.
    pub async fn finish_sync(&self, venue: &Venue, boot: Timestamp) -> Result<()> {
        self.change_venue(&venue.name, |latest, state| {
            latest.finish_sync(venue.sync_round, boot, state);
            None
        })
        .await
    }

    /// Locks a venue, and stores what `change` makes of it. An incident halts it until an operator resumes it.
    async fn change_venue(
        &self,
        name: &str,
        change: impl FnOnce(&mut Venue, &DbState) -> Option<Incident>,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let (before, state) = self.lock_venue(&mut tx, name).await?;
        let mut venue = before.clone();
        let incident = change(&mut venue, &state);
        if venue != before {
            save(&mut tx, &venue).await?;
        }
        if let Some(incident) = incident {
            query!(
                "INSERT INTO halt (venue, set_by, reason) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
                name,
                LEDGER,
                incident.detail
            )
            .execute(&mut *tx)
            .await?;
            let scope = Scope::Venue { venue: name.into() };
            NewAction::new(LEDGER, Verb::Halt, text(&scope)).because(&incident.detail).write(&mut tx).await?;
            open_incidents(&mut tx, &[incident]).await?;
        }
        crate::commit(tx).await
    }

    pub(crate) async fn lock_venue(&self, db: &mut PgConnection, name: &str) -> Result<(Venue, DbState)> {
        query!("SELECT name FROM venue WHERE name = $1 FOR NO KEY UPDATE", name)
            .fetch_optional(&mut *db)
            .await?;
        let state = self.db_state(db, Needed::None).await?;
        // A restore may have taken the venue away.
        Ok((state.catalog.venue(name).ok_or(sqlx::Error::RowNotFound)?.clone(), state))
    }

    /// Everything before this position is recorded. Each venue asks often, and a batch connection answers in one round trip.
    pub async fn feed_position(&self, venue: &str, journal: Journal) -> Result<FeedPosition> {
        let read =
            || query!("SELECT after, skip FROM feed WHERE venue = $1 AND journal = $2", venue, journal);
        let row = retry_on_conflict!(self, |db| async { Ok(read().fetch_optional(db).await?) })?;
        let row = row.ok_or(sqlx::Error::RowNotFound)?;
        Ok(FeedPosition { after: row.after as u64, skip: row.skip as u32 })
    }

    /// The venue no longer has its feed after `from`, and goes on after `to`.
    pub async fn skip_feed(&self, venue: &str, journal: Journal, from: u64, to: u64) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let state = self.db_state(&mut tx, Needed::None).await?;
        let skip = query!(
            "UPDATE feed SET after = $4, skip = 0, gap_after = $3 WHERE venue = $1 AND journal = $2 AND after = $3",
            venue,
            journal,
            from as i64,
            to as i64,
        );
        if skip.execute(&mut *tx).await?.rows_affected() == 1 {
            let detail =
                format!("The venue's feed could not be read after {from}; reading goes on after {to}.");
            let incident =
                Incident::at_venue(IncidentKind::FeedGap, venue, format_args!("{journal}/{from}"), detail);
            open_incidents(&mut tx, &[incident]).await?;
            // Only the feed can tell a restart from a restore, so what looks unsent may have been sent.
            if state.catalog.venue(venue).is_some_and(|venue| venue.is_unchecked_since_restart(&state)) {
                declare_lost(&mut tx, "PostgreSQL restarted, and a venue's feed has a gap").await?;
            }
        }
        crate::commit(tx).await
    }

    /// Where the feed's latest gap began, unless an audit has made up for it.
    pub async fn open_gap(&self, venue: &str, journal: Journal) -> Result<Option<i64>> {
        let gap =
            query_scalar!("SELECT gap_after FROM feed WHERE venue = $1 AND journal = $2", venue, journal);
        Ok(gap.fetch_one(&self.pool).await?)
    }

    /// A later gap stays open.
    pub async fn close_gap(&self, venue: &str, journal: Journal, gap: i64) -> Result<()> {
        query!(
            "UPDATE feed SET gap_after = NULL WHERE venue = $1 AND journal = $2 AND gap_after = $3",
            venue,
            journal,
            gap
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}

/// The venue's row must be locked.
pub(crate) async fn save(db: &mut PgConnection, venue: &Venue) -> Result<()> {
    query_file!(
        "sql/save_venue.sql",
        venue.name,
        &venue.journal_ids,
        venue.journal,
        venue.generation,
        venue.synced_boot,
        venue.sync_round,
        venue.replaying,
        venue.retired,
        venue.link_up_since,
    )
    .execute(db)
    .await?;
    Ok(())
}

/// A change to a venue locks its row and then, at its commit, the ledger's. Whoever needs several of these
/// locks takes them in that order.
pub(crate) async fn lock_all(db: &mut PgConnection) -> Result<()> {
    query!("SELECT name FROM venue ORDER BY name FOR NO KEY UPDATE").fetch_all(db).await?;
    Ok(())
}
