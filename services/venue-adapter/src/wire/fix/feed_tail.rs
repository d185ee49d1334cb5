//! The end of the feed, as this connection has committed it. A reader that keeps up need not ask PostgreSQL.

use crate::wire::RawRecord;
use protocol::topics::TopicKey;
use std::collections::VecDeque;

/// A reader that is further behind reads the table.
const MOST_RECORDS: usize = 4_000;

pub struct FeedTail {
    pub journal_id: String,
    pub end: u64,
    /// The topics' key when the connection began. Once that has changed, PostgreSQL may have lost these records.
    pub key: Option<TopicKey>,
    /// The last of them is at `end`.
    records: VecDeque<RawRecord>,
}

impl FeedTail {
    pub fn at(journal_id: &str, end: u64, key: Option<TopicKey>) -> Self {
        Self { journal_id: journal_id.into(), end, key, records: VecDeque::new() }
    }

    /// `records` are those of the commit that moved the feed to `end`, or none if they are not at hand.
    pub fn extend(&mut self, end: u64, records: &[RawRecord]) {
        if self.end + records.len() as u64 != end || self.records.len() > MOST_RECORDS {
            self.records.clear();
        }
        self.records.extend(records.iter().cloned());
        self.end = end;
    }

    /// All records after a position, if they are here. They are given only once.
    pub fn take_after(&mut self, after: u64) -> Option<Vec<RawRecord>> {
        let wanted = usize::try_from(self.end.checked_sub(after)?).ok().filter(|wanted| *wanted > 0)?;
        let earlier = self.records.len().checked_sub(wanted)?;
        Some(self.records.drain(..).skip(earlier).collect())
    }
}
