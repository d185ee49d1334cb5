//! How far the outbox has been read.
//!
//! While a snapshot is held, as by `pg_dump`, deleted entries stay in the index, and a read from the beginning would
//! pass them all. But ids are not drawn in the order of commits (invariant 8), so each id that the cursor skips is a
//! gap, which is asked for again.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use store::OutboxEntry;

/// An id that is missing for this long was probably rolled back.
const GAP_LIFETIME: Duration = Duration::from_secs(10);
/// A transaction can write an entry for each of a thousand tenants.
const MAX_GAPS: usize = 3_000;
/// Nearly all the ids before the first entry were published long ago.
const GAPS_AT_THE_START: usize = 100;

#[derive(Default)]
pub struct Cursor {
    last: i64,
    /// When each was noticed.
    gaps: BTreeMap<i64, Instant>,
}

impl Cursor {
    pub fn last(&self) -> i64 {
        self.last
    }

    pub fn gaps(&self) -> impl Iterator<Item = i64> {
        self.gaps.keys().copied()
    }

    /// Those of these entries that are new, if no earlier id is missing. Notifications can come out of order, and an
    /// entry must not overtake one that committed before it, such as an earlier event of the same intent.
    pub fn next_among(&self, mut entries: Vec<OutboxEntry>) -> Option<Vec<OutboxEntry>> {
        entries.retain(|entry| entry.id > self.last || self.gaps.contains_key(&entry.id));
        entries.sort_unstable_by_key(|entry| entry.id);
        let awaited = self.gaps().chain(self.last + 1..);
        entries.iter().zip(awaited).all(|(entry, id)| entry.id == id).then_some(entries)
    }

    /// Notes the ids of one read, in ascending order. Returns how many of them lay ahead of the cursor.
    pub fn advance(&mut self, ids: impl Iterator<Item = i64>) -> usize {
        let (now, mut ahead) = (Instant::now(), 0);
        for id in ids {
            self.gaps.remove(&id);
            if id > self.last {
                let most = if self.last == 0 { GAPS_AT_THE_START } else { MAX_GAPS };
                let skipped = (self.last + 1).max(id - most as i64)..id;
                self.gaps.extend(skipped.map(|gap| (gap, now)));
                (self.last, ahead) = (id, ahead + 1);
            }
        }
        self.gaps.retain(|_, noticed_at| now - *noticed_at < GAP_LIFETIME);
        while self.gaps.len() > MAX_GAPS {
            self.gaps.pop_first();
        }
        ahead
    }
}
