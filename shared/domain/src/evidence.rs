//! The only two things that end a doubt: a venue's record, and its confirmed fence (invariant 4).

use crate::{IntentKey, Journal, Record};

#[derive(Clone, Debug)]
pub struct Evidence {
    pub venue: String,
    pub journal: Journal,
    pub source: Source,
    pub proof: Proof,
}

#[derive(Clone, Debug)]
pub enum Proof {
    /// The venue has the intent. The record has passed [`Record::check`].
    Record(Box<Record>),
    /// The venue does not have the intent, and will refuse it if it arrives.
    Fence,
}

/// How the evidence reached the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The answer to the command.
    Answer,
    /// The answer to a query, or to a request for a fence.
    Query,
    Feed,
    /// Two operators vouch for what the venue's staff told them.
    Attested,
}

impl Proof {
    pub fn record(&self) -> Option<&Record> {
        match self {
            Self::Record(record) => Some(record),
            Self::Fence => None,
        }
    }
}

impl Evidence {
    /// The records in it, a target's before that of its cancel or amend.
    pub fn records(&self, key: IntentKey) -> impl Iterator<Item = (IntentKey, &Record)> {
        let own = self.proof.record();
        let target = own.and_then(|record| record.target.as_deref());
        target
            .into_iter()
            .chain(own)
            .map(move |record| (IntentKey { reference: record.reference, ..key }, record))
    }
}
