//! What venues say, as the adapter reports it. [`ReportBatch::read`] decides what that proves.

mod read;
mod recent;

pub use read::{FeedAdvance, ReportBatch};
pub use recent::RecentRecords;

use crate::IntentKey;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

/// A call to the venue about an intent. Only the last two may be repeated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Call {
    Command,
    Query,
    Fence,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Void,
    Fenced,
    Conflict,
    StaleEpoch,
    Duplicate,
    Accepted,
    Found,
    NotFound,
    /// The venue cannot yet answer for this one item.
    Pending,
}

/// What a venue said, or that it said nothing. Records are as the venue wrote them.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Report {
    Answer {
        venue: String,
        journal_id: String,
        intent: IntentKey,
        call: Call,
        outcome: Outcome,
        #[schema(value_type = Option<Object>)]
        record: Option<Box<RawValue>>,
    },
    NoAnswer {
        intent: IntentKey,
        call: Call,
        why: String,
    },
    /// Every record of the feed between two positions.
    Feed {
        venue: String,
        journal_id: String,
        from: FeedPosition,
        to: FeedPosition,
        #[schema(value_type = Vec<Object>)]
        records: Vec<Box<RawValue>>,
    },
}

impl Report {
    /// What the sweep reports of a command whose answer is overdue.
    pub fn timeout(intent: IntentKey) -> Self {
        Self::NoAnswer { intent, call: Call::Command, why: "no answer in time".into() }
    }

    /// The one intent that it is about, if that shows without reading its records.
    pub fn only_intent(&self) -> Option<IntentKey> {
        match self {
            // The record of a cancel or amend is also about its order.
            Self::Answer { record: Some(record), .. } if record.get().contains("\"target\"") => None,
            Self::Answer { intent, .. } | Self::NoAnswer { intent, .. } => Some(*intent),
            Self::Feed { .. } => None,
        }
    }
}

/// A place in a venue's feed: `skip` records past `after`. A page too long for one message is cut
/// into parts, and the venue numbers only the ends of a page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
pub struct FeedPosition {
    pub after: u64,
    pub skip: u32,
}
