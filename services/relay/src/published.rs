//! Entries that the outbox need no longer hold. They are deleted beside the publishing, so that no order waits for that.

use runtime::Chore;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use store::{OutboxEntry, Store};
use tokio::sync::Notify;
use tokio::time::timeout;

/// Entries are deleted together. Deleting an event numbers it for client streams, so events do not wait for this.
const RETIRE_AFTER: Duration = Duration::from_millis(50);
const VACUUM_AFTER_BYTES: usize = 8 << 20;
/// A dead row costs an index entry and part of a page, however short it is.
const LEAST_BYTES: usize = 2 << 10;

#[derive(Default)]
pub struct Published {
    /// Each entry's id and size.
    entries: Mutex<Vec<(i64, usize)>>,
    has_grown: Notify,
    has_events: Notify,
}

impl Published {
    pub fn ids(&self) -> Vec<i64> {
        self.entries().iter().map(|(id, _)| *id).collect()
    }

    pub fn add(&self, entries: &[OutboxEntry]) {
        self.entries().extend(entries.iter().map(|entry| (entry.id, entry.body.len())));
        self.has_grown.notify_one();
    }

    pub fn add_events(&self, entries: &[OutboxEntry]) {
        self.add(entries);
        self.has_events.notify_one();
    }

    /// Returns the size of what it deleted. Only one call may run at a time.
    pub async fn retire(&self, store: &Store) -> store::Result<usize> {
        let ids = self.ids();
        if !ids.is_empty() {
            store.retire_outbox(&ids).await?;
        }
        Ok(self.entries().drain(..ids.len()).map(|(_, bytes)| bytes.max(LEAST_BYTES)).sum())
    }

    /// Returns only on an error.
    pub async fn keep_retiring(&self, store: &Store) -> store::Result<()> {
        let needs_vacuum = Notify::new();
        let retire = async {
            let mut dead_bytes = 0;
            loop {
                self.has_grown.notified().await;
                timeout(RETIRE_AFTER, self.has_events.notified()).await.ok();
                dead_bytes += self.retire(store).await?;
                if dead_bytes >= VACUUM_AFTER_BYTES {
                    dead_bytes = 0;
                    needs_vacuum.notify_one();
                }
            }
        };
        let vacuum = async {
            // While a snapshot is held, each vacuum removes nothing and takes longer than the last.
            let mut chore = Chore::resting_at_least(Duration::ZERO);
            loop {
                needs_vacuum.notified().await;
                if chore.is_due() {
                    chore.run(store.vacuum_outbox()).await?;
                }
            }
        };
        tokio::select! {
            failure = retire => failure,
            failure = vacuum => failure,
        }
    }

    fn entries(&self) -> MutexGuard<'_, Vec<(i64, usize)>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
