//! What an intent asks for, and the canonical text that its hash binds it to (invariant 1).

use crate::{Decimal, IntentId, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeSet;
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Place,
    Cancel,
    Amend,
    CancelAll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Buy,
    Sell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OrderType {
    Limit,
    Market,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TimeInForce {
    Gtc,
    Ioc,
    Fok,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Order {
    pub account: String,
    pub instrument: String,
    pub side: Side,
    pub order_type: OrderType,
    pub quantity: Decimal,
    /// On a market order, the worst acceptable price.
    pub price: Option<Decimal>,
    pub time_in_force: TimeInForce,
    pub post_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Place(Order),
    Cancel { target: IntentId, expected_version: Option<u64> },
    Amend { target: IntentId, expected_version: u64, quantity: Option<Decimal>, price: Option<Decimal> },
    CancelAll { account: String, instrument: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Payload {
    pub action: Action,
    pub not_after: Option<Timestamp>,
    pub replaces: Option<IntentId>,
}

impl From<Action> for Payload {
    fn from(action: Action) -> Self {
        Self { action, not_after: None, replaces: None }
    }
}

/// The fields in alphabetical order. Stored hashes depend on this text: never change it.
#[derive(Default, Serialize)]
struct Canonical<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_version: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instrument: Option<&'a str>,
    kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_after: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order_type: Option<OrderType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    post_only: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    price: Option<&'a Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantity: Option<&'a Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replaces: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    side: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_in_force: Option<TimeInForce>,
}

impl Payload {
    pub fn kind(&self) -> Kind {
        match self.action {
            Action::Place(_) => Kind::Place,
            Action::Cancel { .. } => Kind::Cancel,
            Action::Amend { .. } => Kind::Amend,
            Action::CancelAll { .. } => Kind::CancelAll,
        }
    }

    pub fn target(&self) -> Option<&IntentId> {
        match &self.action {
            Action::Cancel { target, .. } | Action::Amend { target, .. } => Some(target),
            Action::Place(_) | Action::CancelAll { .. } => None,
        }
    }

    /// JSON with sorted keys, no spaces, defaults written out and absent fields left out.
    /// It holds client ids, so it is for Postgres and the owning tenant only.
    pub fn canonical(&self) -> String {
        let common = Canonical {
            kind: Some(self.kind()),
            not_after: self.not_after,
            replaces: self.replaces.as_ref().map(IntentId::expose),
            target: self.target().map(IntentId::expose),
            ..Canonical::default()
        };
        let fields = match &self.action {
            Action::Place(order) => Canonical {
                account: Some(&order.account),
                instrument: Some(&order.instrument),
                order_type: Some(order.order_type),
                post_only: Some(order.post_only),
                price: order.price.as_ref(),
                quantity: Some(&order.quantity),
                side: Some(order.side),
                time_in_force: Some(order.time_in_force),
                ..common
            },
            Action::Cancel { expected_version, .. } => {
                Canonical { expected_version: *expected_version, ..common }
            }
            Action::Amend { expected_version, quantity, price, .. } => Canonical {
                expected_version: Some(*expected_version),
                quantity: quantity.as_ref(),
                price: price.as_ref(),
                ..common
            },
            Action::CancelAll { account, instrument } => {
                Canonical { account: Some(account), instrument: instrument.as_deref(), ..common }
            }
        };
        serde_json::to_string(&fields).expect("strings and numbers serialize")
    }

    /// The names of the fields whose meaning differs, in alphabetical order.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let [ours, theirs]: [Map<String, Value>; 2] =
            [self, other].map(|payload| serde_json::from_str(&payload.canonical()).expect("it is an object"));
        let names: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
        names.into_iter().filter(|name| ours.get(*name) != theirs.get(*name)).cloned().collect()
    }
}
