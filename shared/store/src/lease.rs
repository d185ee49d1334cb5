//! Lets replicas take turns. A lease only saves work and keeps order; the permit alone guards a send.

use crate::{Result, Store};
use runtime::Backoff;
use sqlx::{query, query_file_scalar};
use std::collections::BTreeSet;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use uuid::Uuid;

const TERM: Duration = Duration::from_secs(3);
const RENEWAL: Duration = Duration::from_millis(500);

/// All the leases of one process. One statement renews them, however many there are.
pub struct Leases {
    store: Store,
    holder: Uuid,
    wanted: watch::Sender<BTreeSet<String>>,
    held: watch::Sender<Held>,
}

struct Held {
    names: BTreeSet<String>,
    /// By this process's clock, and no later than by PostgreSQL's.
    until: Instant,
}

/// Dropping it lets another replica take over without waiting out the term.
pub struct Lease<'a> {
    leases: &'a Leases,
    name: String,
}

impl Store {
    pub fn leases(&self) -> Leases {
        let held = watch::Sender::new(Held { names: BTreeSet::new(), until: Instant::now() });
        Leases { store: self.clone(), holder: Uuid::new_v4(), wanted: watch::Sender::default(), held }
    }
}

impl Leases {
    /// Takes and renews leases for as long as `work` runs, and then gives them all up.
    pub async fn keep_during<T>(&self, work: impl Future<Output = T>) -> T {
        let keep = async {
            let (mut wanted, mut backoff) = (self.wanted.subscribe(), Backoff::new("renew leases"));
            loop {
                let names = Vec::from_iter(wanted.borrow_and_update().iter().cloned());
                match self.hold_only(&names).await {
                    Ok(()) => backoff.succeeded(),
                    Err(error) => backoff.failed(&error).await,
                }
                timeout(RENEWAL, wanted.changed()).await.ok();
            }
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            never = keep => never,
        };
        // Failing here only makes the next holder wait out the term.
        timeout(Duration::from_secs(2), self.hold_only(&[])).await.ok();
        outcome
    }

    /// Waits until it is this replica's turn, and until no other task of this process has the lease.
    pub async fn acquire(&self, name: &str) -> Lease<'_> {
        let mut wanted = self.wanted.subscribe();
        while !self.wanted.send_if_modified(|wanted| wanted.insert(name.into())) {
            wanted.changed().await.ok();
        }
        let (lease, mut held) = (Lease { leases: self, name: name.into() }, self.held.subscribe());
        while !lease.is_held() {
            held.changed().await.ok();
        }
        lease
    }

    async fn hold_only(&self, names: &[String]) -> Result<()> {
        let Self { store, holder, held, .. } = self;
        let gives_some_up = held.send_if_modified(|held| {
            held.names.extract_if(.., |name| names.binary_search(name).is_err()).count() > 0
        });
        if gives_some_up {
            let release =
                || query!("DELETE FROM lease WHERE holder = $1 AND name <> ALL ($2)", holder, names);
            retry_on_conflict!(store, |db| async { Ok(release().execute(db).await?) })?;
        }
        if !names.is_empty() {
            let until = Instant::now() + TERM;
            let take = || query_file_scalar!("sql/hold_leases.sql", names, holder, TERM as _);
            let taken = retry_on_conflict!(store, |db| async { Ok(take().fetch_all(db).await?) })?;
            held.send_replace(Held { names: taken.into_iter().collect(), until });
        }
        Ok(())
    }
}

impl Lease<'_> {
    /// False as soon as the term has run out, even in a process that has just woken from a long pause.
    pub fn is_held(&self) -> bool {
        let held = self.leases.held.borrow();
        held.names.contains(&self.name) && Instant::now() < held.until
    }

    pub async fn lost(&self) {
        let mut held = self.leases.held.subscribe();
        while self.is_held() {
            let until = held.borrow_and_update().until;
            timeout_at(until, held.changed()).await.ok();
        }
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.leases.wanted.send_if_modified(|wanted| wanted.remove(&self.name));
    }
}
