//! Intents as operators see them.

use super::{Action, IncidentReport, Proposal};
use crate::client::TrailItem;
use domain::{
    Acknowledgment, Decimal, Kind, PayloadHash, Reason, Ref, Side, State, Step, Timestamp, VenueSignal,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt;
use utoipa::ToSchema;

/// It holds no client id and no account name.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct IntentSummary {
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    pub state: State,
    pub venue: Option<String>,
    pub instrument: Option<String>,
    pub side: Option<Side>,
    pub quantity: Option<Decimal>,
    pub price: Option<Decimal>,
    /// The order that a cancel or amend is about.
    pub target: Option<Ref>,
    pub payload_hash: Option<PayloadHash>,
    pub claim_epoch: u32,
    #[schema(value_type = String, format = DateTime)]
    pub received_at: Timestamp,
    /// When the send permit was taken. From then on it may have reached the venue.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub permit_at: Option<Timestamp>,
    /// When it took its present state.
    #[schema(value_type = String, format = DateTime)]
    pub changed_at: Timestamp,
    /// Set while it is in the escalation queue.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub escalated_at: Option<Timestamp>,
    /// Rounds of asking the venue since it became UNKNOWN.
    pub queries: u32,
    /// The last few, oldest first.
    pub signals: Vec<VenueSignal>,
    /// The order's hold; for a cancel or amend, its target's.
    pub held: Option<Held>,
    pub assignee: Option<String>,
    /// An attestation waits for a second operator.
    pub awaits_approval: bool,
}

impl IntentSummary {
    /// Such as "buy 0.5 BTC-USD at 64000".
    pub fn terms(&self) -> String {
        let verb = self.side.filter(|_| self.kind == Kind::Place).map(|side| side.to_string());
        let words = [
            verb.or_else(|| Some(self.kind.to_string())),
            self.quantity.as_ref().map(Decimal::to_string),
            self.instrument.clone(),
            self.price.as_ref().map(|price| format!("at {price}")),
        ];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Held {
    pub asset: String,
    pub amount: Decimal,
}

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.amount, self.asset)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct IntentDetail {
    #[serde(flatten)]
    pub summary: IntentSummary,
    pub intent_id: Option<String>,
    pub account: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub payload: Option<Value>,
    /// What the customer is told.
    pub status_text: String,
    pub venue_acknowledgment: Option<Acknowledgment>,
    pub reason: Option<Reason>,
    pub attested: bool,
    /// Set if its trace was sampled.
    pub trace_id: Option<String>,
    /// Oldest first.
    pub steps: Vec<Step>,
    /// The intent as it was sent, and then the first 1,000 of an order's amends, cancels and fills.
    #[serde(default)]
    pub trail: Vec<TrailItem>,
    /// Of all that an order has traded.
    pub average_fill_price: Option<Decimal>,
    /// What an order has added to its account's balances, less its fees, by asset.
    #[serde(default)]
    pub money_moved: BTreeMap<String, Decimal>,
    /// The cancels of this order that have no verdict, while it may still trade.
    #[serde(default)]
    pub unsettled_cancels: Vec<IntentSummary>,
    /// The ledger issues cancels for this order until it closes.
    #[serde(default)]
    pub is_being_canceled: bool,
    /// Why the venue cannot be asked about it just now.
    pub obstacle_to_query: Option<String>,
    /// Newest first, as are `incidents` and `actions`.
    pub proposals: Vec<Proposal>,
    pub incidents: Vec<IncidentReport>,
    pub actions: Vec<Action>,
    /// Over FIX, the first and the latest messages about it and about its target, oldest first.
    #[serde(default)]
    pub fix_messages: Vec<super::FixMessage>,
    /// While a record can be attested: one with this intent's identity, and blanks for the venue's figures.
    #[schema(value_type = Option<Object>)]
    pub record_draft: Option<Value>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Assignment {
    /// Null leaves it to nobody.
    pub assignee: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Comment {
    pub text: String,
}
