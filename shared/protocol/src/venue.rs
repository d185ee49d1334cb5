//! The venue protocol: JSON over HTTP in front of a matching engine.
//!
//! Replies are generic in the record, so that the ledger can hold each one as raw JSON and one
//! unreadable record does not spoil its neighbours.

pub use domain::report::Outcome;
pub use domain::{Command, Instruction};

use domain::{Decimal, Feature, Features, Record, Ref, lenient, null_as_default};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Info {
    /// Changes only if the venue has lost history.
    #[serde(deserialize_with = "lenient::text")]
    pub journal_id: String,
    #[serde(default, deserialize_with = "null_as_default")]
    pub can_query: bool,
    #[serde(default, deserialize_with = "null_as_default")]
    pub can_fence: bool,
    #[serde(default, deserialize_with = "null_as_default")]
    pub can_void: bool,
    /// The terms that it carries out, beyond those that every venue must. The ledger sends no order with any other.
    #[serde(default, deserialize_with = "lenient::features")]
    #[schema(value_type = Vec<Feature>)]
    pub features: Features,
    /// The most items in one call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_batch: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Generation {
    #[serde(deserialize_with = "lenient::text")]
    pub journal_id: String,
    /// Opaque. It voids every earlier one.
    #[serde(deserialize_with = "lenient::text")]
    pub generation: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Commands<C = Command> {
    pub commands: Vec<C>,
}

/// An item of a query or of a request for a fence.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Question {
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// In a request for a fence.
    pub claim_epoch: Option<u32>,
    pub traceparent: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Questions {
    pub intents: Vec<Question>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Answer<R = Record> {
    #[serde(deserialize_with = "lenient::text")]
    pub tenant: String,
    #[serde(rename = "ref", deserialize_with = "lenient::reference")]
    pub reference: Ref,
    #[serde(deserialize_with = "lenient::choice")]
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record: Option<R>,
}

/// One answer for each item, in order.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Answers<A = Answer> {
    #[serde(deserialize_with = "lenient::text")]
    pub journal_id: String,
    pub answers: Vec<A>,
}

/// A page of the feed. With status 410 it has no reports, and `next` is just before the oldest record.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Reports<R = Record> {
    #[serde(deserialize_with = "lenient::text")]
    pub journal_id: String,
    #[serde(
        default = "Vec::new",
        deserialize_with = "null_as_default",
        bound(deserialize = "R: Deserialize<'de>")
    )]
    pub reports: Vec<R>,
    #[serde(deserialize_with = "lenient::whole_number")]
    pub next: u64,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Snapshot<R = Record> {
    #[serde(deserialize_with = "lenient::text")]
    pub journal_id: String,
    /// The position in the feed that this page reflects.
    #[serde(deserialize_with = "lenient::whole_number")]
    pub as_of: u64,
    #[serde(
        default = "Vec::new",
        deserialize_with = "null_as_default",
        bound(deserialize = "R: Deserialize<'de>")
    )]
    pub open_orders: Vec<R>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub positions: Vec<Position>,
    #[serde(default, deserialize_with = "lenient::optional_text")]
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Position {
    #[serde(deserialize_with = "lenient::text")]
    pub account: String,
    pub instrument: String,
    #[serde(deserialize_with = "lenient::amount")]
    pub net_quantity: Decimal,
}
