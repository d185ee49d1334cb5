//! Entries that Kafka has and the outbox still holds. They are deleted beside the publishing, so that no
//! order waits for that.

use runtime::Chore;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use store::Store;
use tokio::sync::Notify;
use tokio::time::sleep;

/// Entries are deleted together, and client streams wait this long for their events.
const RETIRE_AFTER: Duration = Duration::from_millis(15);
const VACUUM_AFTER_BYTES: usize = 8 << 20;
/// A dead row costs an index entry and part of a page, however short it is.
const LEAST_BYTES: usize = 2 << 10;

#[derive(Default)]
pub struct Published {
    /// Each entry's id and size.
    entries: Mutex<Vec<(i64, usize)>>,
    has_grown: Notify,
}

impl Published {
    pub fn ids(&self) -> Vec<i64> {
        self.entries().iter().map(|(id, _)| *id).collect()
    }

    pub fn add(&self, entries: Vec<(i64, usize)>) {
        self.entries().extend(entries);
        self.has_grown.notify_one();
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
                sleep(RETIRE_AFTER).await;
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
