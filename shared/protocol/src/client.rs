//! The client API's replies. Requests are read by [`domain::Submission`].

use domain::{Acknowledgment, Decimal, Fill, Kind, PayloadHash, Reason, Ref, State, Step, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use utoipa::ToSchema;

pub const MAX_BODY_BYTES: usize = 1 << 20;
pub const MAX_BATCH: usize = 1_000;
pub const MAX_PAGE: u32 = 1_000;
/// A longer `Prefer: wait` is cut to this.
pub const MAX_WAIT_SECONDS: u64 = 120;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Intent {
    /// Null for an order adopted from the venue, and for a cancel that the ledger issued.
    pub intent_id: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    /// Grows with every change; of two copies, the higher one is the later.
    pub revision: u32,
    pub state: State,
    /// Wording to show to a customer.
    pub status_text: String,
    /// The canonical payload. Null for an id that was stopped before its request arrived.
    #[schema(value_type = Option<Object>)]
    pub payload: Option<Box<RawValue>>,
    pub payload_hash: Option<PayloadHash>,
    /// The ledger has recorded the intent. This does not mean that an order was placed.
    pub intake_receipt: Receipt,
    /// Null until the venue has a record.
    pub venue_acknowledgment: Option<Acknowledgment>,
    /// Set in a negative verdict, and on a canceled order if the venue gave one.
    pub reason: Option<Reason>,
    /// On a cancel that was refused as `target_never_sent`: whether the ledger had received that order. If false,
    /// check `target` for a mistake, since the order that you meant may still be live.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target_seen: Option<bool>,
    /// The state rests on the venue's word out of band, vouched for by two operators.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub attested: bool,
    /// In the event stream, the fill that this event adds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fill: Option<Fill>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Receipt {
    #[schema(value_type = String, format = DateTime)]
    pub received_at: Timestamp,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    #[schema(value_type = Vec<Object>)]
    pub intents: Vec<Box<RawValue>>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct BatchResults {
    pub results: Vec<BatchResult>,
}

/// What a single submit of this item would have answered.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct BatchResult {
    pub status: u16,
    /// An intent if the status is 200, 202 or 422; otherwise a problem.
    #[schema(value_type = Object)]
    pub body: Box<RawValue>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct History {
    /// Oldest first.
    pub steps: Vec<Step>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Listing {
    /// Oldest first.
    pub intents: Vec<Intent>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
    /// Give it as `Last-Event-ID` to follow every change made since the first page.
    pub event_cursor: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Balances {
    pub balances: BTreeMap<String, Balance>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Balance {
    pub total: Decimal,
    pub held: Decimal,
    pub available: Decimal,
}

/// What an account's intents without a verdict could still cost.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Exposure {
    /// How many of the account's intents are UNKNOWN.
    pub unknown_intents: u64,
    /// Buys in doubt at no stated price, whose cost no figure here can bound.
    pub unpriced_intents: u64,
    pub exposure: BTreeMap<String, AssetExposure>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AssetExposure {
    /// The worst case of UNKNOWN orders, and of orders with an UNKNOWN amend.
    pub in_doubt: Decimal,
    /// The worst case of every order that can still trade.
    pub held: Decimal,
}
