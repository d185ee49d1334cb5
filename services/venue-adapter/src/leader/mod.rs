//! The work for a venue that one replica does at a time: the feed, the resync and the audit.

mod audit;
mod feed;
mod stuck;
mod sync;

use crate::link::Link;
use crate::wire::{RawRecord, Wire};
use domain::{Incident, IncidentKind, Journal, PayloadHash};
use runtime::Shutdown;
use std::time::Duration;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

const LEASE_POLL: Duration = Duration::from_millis(400);
const POSITION_POLL: Duration = Duration::from_millis(25);

pub async fn run(link: &Link<impl Wire>, stop: &Shutdown) {
    let mut lease = link.store.lease(format!("leader of {}", link.name));
    let take_turns = async {
        loop {
            if lease.hold().await.unwrap_or(false) {
                let gap = Notify::new();
                let renew = async {
                    while lease.hold().await.unwrap_or(false) {
                        sleep(LEASE_POLL).await;
                    }
                };
                tokio::select! {
                    () = renew => {}
                    () = sync::keep_link_state(link) => {}
                    () = sync::keep_in_sync(link) => {}
                    () = feed::follow(link, &gap) => {}
                    () = audit::run(link, &gap) => {}
                }
            }
            sleep(LEASE_POLL).await;
        }
    };
    stop.run_until_cancelled::<_>(take_turns).await;
    timeout(Duration::from_secs(2), lease.release()).await.ok();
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
