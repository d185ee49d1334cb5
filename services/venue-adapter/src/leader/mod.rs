//! One replica at a time talks to a venue, so that there is one queue, one rate and one reader of the feed. Any
//! replica that can reach the venue may lead.

mod audit;
mod feed;
mod stuck;
mod sync;

use crate::link::{Link, Status};
use crate::wire::{RawRecord, Wire};
use crate::{prober, sender};
use domain::{Incident, IncidentKind, Journal, PayloadHash};
use runtime::Shutdown;
use std::sync::Arc;
use std::time::Duration;
use store::Lease;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

/// A leader that has had no link for this long leaves the venue to a replica that may have one.
const GIVE_UP_AFTER: Duration = Duration::from_secs(2);
/// An exclusive link cannot be tried without the lease, so the last leader waits this long for another to take it.
const OTHERS_FIRST: Duration = Duration::from_secs(1);
const POSITION_POLL: Duration = Duration::from_millis(25);

pub async fn run<W: Wire>(link: &Arc<Link<W>>, stop: &Shutdown) {
    let name = format!("leader of {}", link.name);
    while let Some(lease) = stop.run_until_cancelled(await_turn(link, &name)).await {
        let (turn, gap) = (stop.child_token(), Notify::new());
        let duties = async {
            tokio::select! {
                () = turn.cancelled() => {}
                () = lease.lost() => {}
                () = link_stays_down(link), if !W::IS_EXCLUSIVE => {}
                () = link.keep_checking(), if W::IS_EXCLUSIVE => {}
                () = sync::keep_link_state(link) => {}
                () = sync::keep_in_sync(link) => {}
                () = feed::follow(link, &gap) => {}
                () = audit::run(link, &gap) => {}
            }
            turn.cancel();
        };
        // These two end by themselves, because a command that has its permit must still go out and be answered.
        let all_sent = Shutdown::new();
        let talk = async {
            tokio::join!(sender::run(link, &lease, &turn), prober::run(link, &turn));
            all_sent.cancel();
        };
        let connect = async {
            link.wire.stay_connected(&all_sent).await;
            turn.cancel();
        };
        tokio::join!(duties, talk, connect);
        if W::IS_EXCLUSIVE {
            link.status.send_replace(Status::Unchecked);
            drop(lease);
            stop.run_until_cancelled(sleep(OTHERS_FIRST)).await;
        }
    }
}

async fn await_turn<'a, W: Wire>(link: &'a Link<W>, name: &str) -> Lease<'a> {
    if W::IS_EXCLUSIVE {
        return link.leases.acquire(name).await;
    }
    loop {
        // With no leader, nobody else would say that the link is down.
        while timeout(GIVE_UP_AFTER / 4, link.status_is(Status::is_up)).await.is_err() {
            let is_shown_up = link.venue().is_some_and(|venue| venue.link_up_since.is_some());
            if is_shown_up && link.status.borrow().is_down() {
                runtime::retry("store a venue's link state", || link.store.note_no_link(&link.name, name))
                    .await;
            }
        }
        tokio::select! {
            lease = link.leases.acquire(name) => return lease,
            () = link.status_is(Status::is_down) => {}
        }
    }
}

async fn link_stays_down(link: &Link<impl Wire>) {
    loop {
        link.status_is(Status::is_down).await;
        if timeout(GIVE_UP_AFTER, link.status_is(Status::is_up)).await.is_err() {
            return;
        }
    }
}

impl<W: Wire> Link<W> {
    /// Whether everything in the feed up to `seq` is recorded within `limit`.
    async fn feed_passes(&self, journal: Journal, seq: u64, limit: Duration) -> store::Result<bool> {
        let started = tokio::time::Instant::now();
        while self.store.feed_position(&self.name, journal).await?.after < seq {
            if started.elapsed() > limit {
                return Ok(false);
            }
            sleep(POSITION_POLL).await;
        }
        Ok(true)
    }

    /// Waits for the link, and returns the venue's present journal and its id.
    async fn journal(&self) -> (Journal, String) {
        loop {
            self.when_up().await;
            let current =
                self.venue().zip(self.info()).filter(|(venue, info)| venue.is_on_journal(&info.journal_id));
            if let Some((domain::Venue { journal: Some(journal), .. }, info)) = current {
                return (journal, info.journal_id);
            }
        }
    }

    /// A link that keeps the feed itself can give it while the venue is away.
    async fn journal_of_feed(&self) -> (Journal, String) {
        let stored = self.venue().filter(|_| W::IS_EXCLUSIVE).and_then(|venue| {
            let id = venue.journal_ids.iter().find(|id| venue.is_on_journal(id))?;
            Some((venue.journal?, id.clone()))
        });
        match stored {
            Some(stored) => stored,
            None => self.journal().await,
        }
    }

    /// Keeps a record that cannot be passed on, whole, in an incident.
    async fn set_aside(&self, record: &RawRecord, why: &str) -> store::Result<()> {
        let (cause, detail) = (PayloadHash::of(record.get()), format!("A record was set aside: {why}."));
        let incident = Incident::at_venue(IncidentKind::RecordUnreadable, &self.name, cause, detail);
        self.store.open_incidents(&[incident.with_evidence(record.get())]).await
    }

    /// Fails unless a reply came from the journal that was expected.
    async fn expect_journal(&self, expected: &str, stated: &str) -> anyhow::Result<()> {
        if stated != expected {
            self.suspect();
            self.notice_journal(stated).await?;
            anyhow::bail!("{} answered from another journal", self.name);
        }
        Ok(())
    }
}
