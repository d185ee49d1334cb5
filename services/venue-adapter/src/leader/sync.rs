//! Keeps Postgres and the venue in step. After Postgres restarts or loses history, the venue voids
//! the commands still under way and its feed is read to the end, before any permit (invariant 12).

use crate::link::{Link, Status, check_opaque_id};
use crate::wire::{FeedPage, Wire};
use domain::DbState;
use domain::Venue;
use std::time::Duration;
use tokio::time::timeout;

const STATE_CHECK: Duration = Duration::from_secs(2);
const FEED_TIMEOUT: Duration = Duration::from_secs(30);

/// Stores what the link check finds, for the other services to see.
pub async fn keep_link_state(link: &Link<impl Wire>) {
    let mut status = link.status.subscribe();
    loop {
        status.mark_unchanged();
        runtime::retry("store a venue's link state", || async {
            let latest = link.status.borrow().clone();
            match &latest {
                Status::Unchecked => return Ok(()),
                Status::Down => link.store.note_link(&link.name, None).await?,
                Status::Up(info) => {
                    // In this order: a journal lets permits begin, and they must know of generations.
                    link.store.note_link(&link.name, Some(info)).await?;
                    // A call may have met a newer journal since this check, so it is confirmed first.
                    if !link.venue().is_some_and(|venue| venue.is_on_journal(&info.journal_id))
                        && link.wire.info().await.is_ok_and(|again| again.journal_id == info.journal_id)
                    {
                        link.store.meet_journal(&link.name, &info.journal_id).await?;
                    }
                }
            }
            link.refresh().await.map(drop)
        })
        .await;
        // A restored database has an older state. The catalog shows that, so no venue need ask PostgreSQL for itself.
        while timeout(STATE_CHECK, status.changed()).await.is_err() && is_stored(link) {}
    }
}

fn is_stored(link: &Link<impl Wire>) -> bool {
    link.venue().is_some_and(|venue| match &*link.status.borrow() {
        Status::Unchecked => true,
        Status::Down => venue.link_up_since.is_none(),
        Status::Up(info) => {
            venue.link_up_since.is_some()
                && venue.is_on_journal(&info.journal_id)
                && (venue.can_query, venue.can_fence, venue.can_void, &venue.features)
                    == (info.can_query, info.can_fence, info.can_void, &info.features)
        }
    })
}

pub async fn keep_in_sync(link: &Link<impl Wire>) {
    loop {
        link.when(|info, venue, db| venue.is_on_journal(&info.journal_id) && venue.needs_resync(db)).await;
        runtime::retry("resync a venue", || async {
            let db = link.store.refresh_catalog().await?;
            if let Some(venue) = db.catalog.venue(&link.name).filter(|venue| venue.needs_resync(&db)) {
                sync(link, venue, &db).await?;
            }
            anyhow::Ok(link.refresh().await.map(drop)?)
        })
        .await;
    }
}

async fn sync(link: &Link<impl Wire>, venue: &Venue, db: &DbState) -> anyhow::Result<()> {
    let (journal, journal_id) = link.journal().await;
    let info = link.wire.info().await?;
    // A venue that has stopped voiding needs no generation after all.
    link.store.note_link(&link.name, Some(&info)).await?;
    if info.can_void {
        let fresh = link.wire.new_generation().await?;
        link.expect_journal(&journal_id, &fresh.journal_id).await?;
        check_opaque_id(&fresh.generation)?;
        if !link.store.keep_generation(venue, &fresh.generation).await? {
            return Ok(());
        }
    }
    if venue.is_in_sync(db) {
        return Ok(());
    }

    let end = end_of_feed(link, db, &journal_id).await?;
    if !link.feed_passes(journal, end, FEED_TIMEOUT).await? {
        // A venue may spend positions on things that are not records, and then its feed stops short for good.
        let recorded = link.store.feed_position(&link.name, journal).await?.after;
        let rest = link.wire.feed(recorded, Duration::ZERO).await?;
        let is_over =
            matches!(rest, FeedPage::Records(page) if page.next == recorded && page.journal_id == journal_id);
        anyhow::ensure!(is_over, "the feed of {} is still being read", link.name);
        tracing::warn!(
            venue = link.name,
            recorded,
            end,
            "the feed stays short of the snapshot, so it has ended"
        );
    }
    link.store.finish_sync(venue, db.boot).await?;
    tracing::info!(venue = link.name, "old commands are void and the feed is read to its end");
    Ok(())
}

/// A position past all that the venue has done so far. The pages read here are thrown away: the task that follows
/// the feed reports the same records, and the caller waits until it has passed this position.
async fn end_of_feed(link: &Link<impl Wire>, db: &DbState, journal_id: &str) -> anyhow::Result<u64> {
    let (mut end, tenant) = (0, db.catalog.tenants().find(|tenant| tenant.trades_at(&link.name)));
    if let Some((stated, position)) = link.wire.present_position(tenant.map(|it| it.name.as_str())).await? {
        link.expect_journal(journal_id, &stated).await?;
        end = position;
    }
    // That position may lag, so the feed is read on from there. A busy feed never gives an empty page, and the
    // protocol states no page size. But a reader that is behind gets full pages, so a page less than half as long as
    // the longest so far shows that it has caught up.
    let mut longest = 0;
    loop {
        let (FeedPage::Records(page) | FeedPage::Gap(page)) = link.wire.feed(end, Duration::ZERO).await?;
        link.expect_journal(journal_id, &page.journal_id).await?;
        if std::mem::replace(&mut end, page.next) == page.next || page.reports.len() < longest / 2 {
            return Ok(end);
        }
        longest = longest.max(page.reports.len());
    }
}
