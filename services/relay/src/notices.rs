//! What PostgreSQL's notifications have said since the relay last looked. A small entry comes with its notification,
//! which saves the round trip of reading it. The table stays the truth, since a notification can be lost.

use crate::ENTRIES_AT_ONCE;
use runtime::Backoff;
use std::sync::{Mutex, MutexGuard, PoisonError};
use store::{OutboxEntry, Store};
use tokio::sync::Notify;

#[derive(Default)]
pub struct Notices {
    /// `None` if they are not all here.
    entries: Mutex<Option<Vec<OutboxEntry>>>,
    have_arrived: Notify,
}

impl Notices {
    /// The entries that have been notified since the last call. `None` if the table must be read for them.
    pub fn take(&self) -> Option<Vec<OutboxEntry>> {
        self.entries().replace(Vec::new())
    }

    pub async fn arrive(&self) {
        self.have_arrived.notified().await;
    }

    pub async fn keep_listening<T>(&self, store: &Store) -> T {
        let mut backoff = Backoff::new("listen to the outbox");
        loop {
            let mut listener = runtime::retry("listen to the outbox", || store.listen_to_outbox()).await;
            // Entries may have committed while nobody listened.
            self.add(None);
            let error = loop {
                match listener.next().await {
                    Ok(entry) => self.add(entry),
                    Err(error) => break error,
                }
                backoff.succeeded();
            };
            backoff.failed(&error).await;
        }
    }

    fn add(&self, entry: Option<OutboxEntry>) {
        match (&mut *self.entries(), entry) {
            (Some(entries), Some(entry)) if entries.len() < ENTRIES_AT_ONCE => entries.push(entry),
            (entries, _) => *entries = None,
        }
        self.have_arrived.notify_one();
    }

    fn entries(&self) -> MutexGuard<'_, Option<Vec<OutboxEntry>>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
