//! This replica's link to one venue, and whether orders may use it.

use crate::answers::RecentAnswers;
use crate::wire::{InDoubt, Wire};
use bus::{Bus, Producer};
use domain::DbState;
use domain::Venue;
use protocol::venue::Info;
use runtime::Backoff;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;
use store::{Leases, Store};
use tokio::sync::{Mutex, Notify, watch};

const LINK_CHECK: Duration = Duration::from_secs(1);
/// For a venue that states no `max_batch`.
const USUAL_BATCH: u32 = 100;
pub const LARGEST_BATCH: usize = 1_000;

#[derive(Clone, PartialEq, Eq)]
pub enum Status {
    /// Not checked yet, or a call has failed since.
    Unchecked,
    Up(Info),
    Down,
}

impl Status {
    pub fn is_up(&self) -> bool {
        matches!(self, Self::Up(_))
    }

    pub fn is_down(&self) -> bool {
        matches!(self, Self::Down)
    }
}

/// What the links of one process have in common.
pub struct Shared {
    pub store: Store,
    pub bus: Bus,
    pub producer: Producer,
    pub leases: Leases,
    /// Its venues are up to date. Its tenants may not be.
    pub db_state: watch::Sender<DbState>,
    /// Audits rest one at a time, so that all of them together take no more than one would.
    pub audit_rest: Mutex<()>,
}

pub struct Link<W> {
    pub name: String,
    pub wire: W,
    pub status: watch::Sender<Status>,
    pub answers: watch::Sender<RecentAnswers>,
    check_now: Notify,
    shared: Arc<Shared>,
}

impl<W> Deref for Link<W> {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.shared
    }
}

impl<W: Wire> Link<W> {
    pub fn new(name: &str, wire: W, shared: &Arc<Shared>) -> Self {
        let status = watch::Sender::new(Status::Unchecked);
        Self {
            name: name.into(),
            wire,
            status,
            answers: Default::default(),
            check_now: Notify::new(),
            shared: shared.clone(),
        }
    }

    pub async fn keep_checking(&self) {
        let mut backoff = Backoff::new("reach a venue");
        loop {
            let info =
                self.wire.info().await.and_then(|info| check_opaque_id(&info.journal_id).map(|()| info));
            let status = info.as_ref().map_or(Status::Down, |info| Status::Up(info.clone()));
            // A venue that asks for fewer calls is there.
            if info.is_ok() || !self.wire.pause().is_for_rate() {
                self.status.send_if_modified(|known| std::mem::replace(known, status.clone()) != status);
            }
            match info {
                Ok(_) => {
                    backoff.succeeded();
                    tokio::time::timeout(LINK_CHECK, self.check_now.notified()).await.ok();
                }
                Err(why) => backoff.failed(&format!("{}: {why}", self.name)).await,
            }
        }
    }

    /// A call failed, so no permit is taken until the link has been checked again.
    pub fn suspect(&self) {
        self.status.send_if_modified(|status| {
            matches!(status, Status::Up(_))
                && std::mem::replace(status, Status::Unchecked) != Status::Unchecked
        });
        self.check_now.notify_one();
    }

    pub async fn status_is(&self, wanted: impl Fn(&Status) -> bool) {
        self.status.subscribe().wait_for(wanted).await.ok();
    }

    pub fn info(&self) -> Option<Info> {
        if let Status::Up(info) = &*self.status.borrow() { Some(info.clone()) } else { None }
    }

    /// The venue as the catalog last had it. `None` if a restore has taken it away.
    pub fn venue(&self) -> Option<Venue> {
        self.db_state.borrow().catalog.venue(&self.name).cloned()
    }

    pub async fn refresh(&self) -> store::Result<DbState> {
        let latest = self.store.refresh_venues().await?;
        self.db_state.send_replace(latest.clone());
        Ok(latest)
    }

    /// Waits until the venue's `Info` and the database's state satisfy `holds`. Returns the most
    /// items that one call may have.
    pub async fn when(&self, holds: impl Fn(&Info, &Venue, &DbState) -> bool) -> usize {
        let (mut status, mut db_state) = (self.status.subscribe(), self.db_state.subscribe());
        loop {
            if let (Status::Up(info), db) = (&*status.borrow_and_update(), &*db_state.borrow_and_update())
                && db.catalog.venue(&self.name).is_some_and(|venue| holds(info, venue, db))
            {
                return (info.max_batch.unwrap_or(USUAL_BATCH) as usize).clamp(1, LARGEST_BATCH);
            }
            tokio::select! {
                _ = status.changed() => {}
                _ = db_state.changed() => {}
            }
        }
    }

    /// Waits until the link is up and on the journal that the ledger knows.
    pub async fn when_up(&self) -> usize {
        self.when(|info, venue, _| venue.is_on_journal(&info.journal_id)).await
    }

    /// Any reply can be the first from a new journal. A late one from an old journal changes nothing.
    pub async fn notice_journal(&self, journal_id: &str) -> anyhow::Result<()> {
        let is_known = |venue: &Venue| venue.journal_named(journal_id).is_some();
        if !self.store.catalog().venue(&self.name).is_some_and(is_known) {
            check_opaque_id(journal_id)?;
            self.store.meet_journal(&self.name, journal_id).await?;
            self.refresh().await?;
        }
        Ok(())
    }
}

/// For a venue's opaque strings, which are stored and shown.
pub fn check_opaque_id(token: &str) -> Result<(), InDoubt> {
    let is_text = token.len() <= 1_024 && !token.contains(char::is_control);
    is_text
        .then_some(())
        .ok_or_else(|| InDoubt("a journal id or generation is not up to 1,024 bytes of text".into()))
}
