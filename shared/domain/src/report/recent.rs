//! The records that a reconciler has lately committed. Most records come twice, as an answer and in the feed, and
//! booking one again changes nothing, so this only saves work.

use super::FeedPosition;
use crate::{Journal, Timestamp};
use sha2::{Digest, Sha256};
use std::collections::{HashMap, HashSet};
use std::mem;

#[derive(Default)]
pub struct RecentRecords {
    boot: Option<Timestamp>,
    feeds_read_to: HashMap<String, FeedPosition>,
    uncommitted: HashSet<Fingerprint>,
    newer: HashSet<Fingerprint>,
    older: HashSet<Fingerprint>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(u128);

impl Fingerprint {
    pub fn of(venue: &str, journal: Journal, record: &str) -> Self {
        let digest = Sha256::new_with_prefix(journal.to_be_bytes())
            .chain_update(venue)
            .chain_update(record)
            .finalize();
        Self(u128::from_ne_bytes(std::array::from_fn(|index| digest[index])))
    }
}

impl RecentRecords {
    /// Between this many records and twice as many are remembered.
    const KEPT: usize = 50_000;

    /// Starts a transaction. Another PostgreSQL process may have forgotten what the last one committed.
    pub(super) fn begin(&mut self, boot: Timestamp) {
        if self.boot != Some(boot) {
            *self = Self { boot: Some(boot), ..Self::default() };
        }
        self.uncommitted.clear();
    }

    /// Whether this part of a feed has come before.
    pub fn has_seen_feed(&self, venue: &str, to: FeedPosition) -> bool {
        self.feeds_read_to.get(venue) >= Some(&to)
    }

    /// A feed that is read again may mean that a dump was restored into the same process, which has then forgotten.
    pub(super) fn note_feed(&mut self, venue: &str, from: FeedPosition, to: FeedPosition) {
        if self.feeds_read_to.insert(venue.into(), to) > Some(from) {
            self.newer.clear();
            self.older.clear();
        }
    }

    pub(super) fn contains(&self, record: Fingerprint) -> bool {
        [&self.newer, &self.uncommitted, &self.older].iter().any(|set| set.contains(&record))
    }

    pub(super) fn insert(&mut self, record: Fingerprint) {
        self.uncommitted.insert(record);
    }

    /// Call it once the batch that was last read is committed.
    pub fn committed(&mut self) {
        self.newer.extend(self.uncommitted.drain());
        if self.newer.len() >= Self::KEPT {
            mem::swap(&mut self.newer, &mut self.older);
            self.newer.clear();
        }
    }
}
