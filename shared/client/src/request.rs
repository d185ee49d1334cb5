//! What to ask for. The id is part of the value, so submitting it again is a replay.

use domain::{Decimal, Kind, OrderType, Side, TimeInForce, Timestamp};
use serde::Serialize;
use uuid::Uuid;

/// An intent to submit. Each constructor draws a random id; a clone keeps it.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use = "a request does nothing until it is submitted"]
pub struct Request {
    intent_id: String,
    kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    account: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instrument: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    side: Option<Side>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order_type: Option<OrderType>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantity: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    price: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_in_force: Option<TimeInForce>,
    #[serde(skip_serializing_if = "Option::is_none")]
    post_only: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    target: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expected_version: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_after: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replaces: Option<String>,
}

impl Request {
    fn new(kind: Kind) -> Self {
        Self { intent_id: Uuid::new_v4().to_string(), kind: Some(kind), ..Self::default() }
    }

    pub fn limit(account: &str, instrument: &str, side: Side, quantity: Decimal, price: Decimal) -> Self {
        let order = Self::market(account, instrument, side, quantity).price(price);
        Self { order_type: Some(OrderType::Limit), ..order }
    }

    /// A buy under a hold also needs a [`price`](Self::price): the worst acceptable.
    pub fn market(account: &str, instrument: &str, side: Side, quantity: Decimal) -> Self {
        let order = Self::new(Kind::Place).instrument(instrument).quantity(quantity);
        Self { account: Some(account.into()), side: Some(side), order_type: Some(OrderType::Market), ..order }
    }

    /// `target` is the order's intent id.
    pub fn cancel(target: &str) -> Self {
        Self { target: Some(target.into()), ..Self::new(Kind::Cancel) }
    }

    /// Add a [`price`](Self::price), a [`quantity`](Self::quantity) or both.
    pub fn amend(target: &str, expected_version: u64) -> Self {
        Self { target: Some(target.into()), ..Self::new(Kind::Amend) }.expected_version(expected_version)
    }

    pub fn cancel_all(account: &str) -> Self {
        Self { account: Some(account.into()), ..Self::new(Kind::CancelAll) }
    }

    /// Store it before submitting, to find the intent again after a crash.
    pub fn id(&self) -> &str {
        &self.intent_id
    }

    pub fn with_id(self, id: &str) -> Self {
        Self { intent_id: id.into(), ..self }
    }

    pub fn price(self, price: Decimal) -> Self {
        Self { price: Some(price), ..self }
    }

    /// In an amend, the new total, fills included.
    pub fn quantity(self, quantity: Decimal) -> Self {
        Self { quantity: Some(quantity), ..self }
    }

    /// Narrows a `cancel_all` to one market.
    pub fn instrument(self, instrument: &str) -> Self {
        Self { instrument: Some(instrument.into()), ..self }
    }

    pub fn time_in_force(self, time_in_force: TimeInForce) -> Self {
        Self { time_in_force: Some(time_in_force), ..self }
    }

    pub fn post_only(self) -> Self {
        Self { post_only: Some(true), ..self }
    }

    /// The version of the venue's acknowledgment that the target must still have.
    pub fn expected_version(self, version: u64) -> Self {
        Self { expected_version: Some(version), ..self }
    }

    /// An order or amend still unsent at this time is never sent.
    pub fn not_after(self, time: Timestamp) -> Self {
        Self { not_after: Some(time), ..self }
    }

    /// Admitted only if the earlier intent has a negative verdict and no other replacement.
    pub fn replaces(self, earlier_id: &str) -> Self {
        Self { replaces: Some(earlier_id.into()), ..self }
    }
}
