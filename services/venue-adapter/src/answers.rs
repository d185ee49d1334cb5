//! What the sender has lately heard from a venue, and what it is waiting to hear. Most records in the feed only repeat
//! an answer, and those need not hurry to the reconciler.

use crate::wire::RawRecord;
use domain::Ref;
use serde::Deserialize;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::mem;

/// Between this many records and twice as many are remembered.
const KEPT: usize = 10_000;

#[derive(Default)]
pub struct RecentAnswers {
    hasher: RandomState,
    /// The commands that are at the venue now.
    awaited: HashSet<Ref>,
    newer: HashSet<u64>,
    older: HashSet<u64>,
}

/// A record from the feed that no answer has had so far.
pub struct Unanswered {
    digest: u64,
    reference: Option<Ref>,
}

impl RecentAnswers {
    pub fn expect(&mut self, commands: &[Ref]) {
        self.awaited.extend(commands);
    }

    pub fn note<'a>(&mut self, commands: &[Ref], records: impl Iterator<Item = &'a RawRecord>) {
        for command in commands {
            self.awaited.remove(command);
        }
        if self.newer.len() >= KEPT {
            self.older = mem::take(&mut self.newer);
        }
        self.newer.extend(records.map(|record| self.hasher.hash_one(record.get())));
    }

    pub fn unanswered(&self, record: &RawRecord) -> Option<Unanswered> {
        #[derive(Deserialize)]
        struct Subject {
            r#ref: Ref,
        }
        let digest = self.hasher.hash_one(record.get());
        let reference = || serde_json::from_str::<Subject>(record.get()).ok().map(|subject| subject.r#ref);
        (!self.has(digest)).then(|| Unanswered { digest, reference: reference() })
    }

    /// Whether no answer has had this record, and none is about to.
    pub fn is_news(&self, record: &Unanswered) -> bool {
        !self.has(record.digest) && record.reference.is_none_or(|it| !self.awaited.contains(&it))
    }

    fn has(&self, digest: u64) -> bool {
        self.newer.contains(&digest) || self.older.contains(&digest)
    }
}
