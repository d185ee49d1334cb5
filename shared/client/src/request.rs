//! What to ask for. The id is part of the value, so submitting it again is a replay.

use domain::{Decimal, Kind, OrderTerms, OrderType, Ref, Side, TimeInForce, Timestamp};
use serde::Serialize;
use serde_json::{Value, json};
use uuid::Uuid;

/// An intent to submit. Each constructor draws a random id; a clone keeps it.
#[derive(Clone, Debug, Default, Serialize)]
#[must_use = "a request does nothing until it is submitted"]
pub struct Request {
    intent_id: String,
    #[serde(flatten)]
    fields: Value,
}

impl Request {
    fn new(kind: Kind, fields: Value) -> Self {
        Self { intent_id: Uuid::new_v4().to_string(), fields }.set("kind", kind)
    }

    fn set(mut self, name: &str, value: impl Serialize) -> Self {
        self.fields[name] = json!(value);
        self
    }

    /// Any order. [`limit`](Self::limit) and [`market`](Self::market) are short for the usual ones.
    pub fn order(terms: &OrderTerms) -> Self {
        let mut fields = json!(terms);
        // A ledger refuses a field that it does not know, so a flag that is not set is left out for older ones.
        if let Some(fields) = fields.as_object_mut() {
            fields.retain(|_, value| *value != false);
        }
        Self::new(Kind::Place, fields)
    }

    pub fn limit(account: &str, instrument: &str, side: Side, quantity: Decimal, price: Decimal) -> Self {
        Self::order(&OrderTerms::limit(account, instrument, side, quantity, price))
    }

    /// A buy under a hold also needs a [`price`](Self::price): the worst acceptable.
    pub fn market(account: &str, instrument: &str, side: Side, quantity: Decimal) -> Self {
        Self::order(&OrderTerms::new(account, instrument, side, OrderType::Market, quantity))
    }

    /// A market buy that spends at most `sum` of the quote asset.
    pub fn buy_for(account: &str, instrument: &str, sum: Decimal) -> Self {
        Self::order(&OrderTerms::buy_for(account, instrument, sum))
    }

    /// A market order once the market trades at `stop_price`. A buy under a hold also needs a [`price`](Self::price).
    pub fn stop(account: &str, instrument: &str, side: Side, quantity: Decimal, stop_price: Decimal) -> Self {
        Self::order(&OrderTerms::new(account, instrument, side, OrderType::Stop, quantity))
            .set("stop_price", stop_price)
    }

    /// A limit order at `price` once the market trades at `stop_price`.
    pub fn stop_limit(
        account: &str,
        instrument: &str,
        side: Side,
        quantity: Decimal,
        stop_price: Decimal,
        price: Decimal,
    ) -> Self {
        Self::stop(account, instrument, side, quantity, stop_price)
            .set("order_type", OrderType::StopLimit)
            .price(price)
    }

    /// `target` is the order's intent id.
    pub fn cancel(target: &str) -> Self {
        Self::new(Kind::Cancel, json!({"target": target}))
    }

    /// Add a [`price`](Self::price), a [`quantity`](Self::quantity) or both.
    pub fn amend(target: &str, expected_version: u64) -> Self {
        Self::new(Kind::Amend, json!({"target": target})).expected_version(expected_version)
    }

    /// For an order that has no id, such as one that the venue made.
    pub fn cancel_ref(target: Ref) -> Self {
        Self::new(Kind::Cancel, json!({"target_ref": target}))
    }

    pub fn amend_ref(target: Ref, expected_version: u64) -> Self {
        Self::new(Kind::Amend, json!({"target_ref": target})).expected_version(expected_version)
    }

    pub fn cancel_all(account: &str) -> Self {
        Self::new(Kind::CancelAll, json!({"account": account}))
    }

    /// Store it before submitting, to find the intent again after a crash.
    pub fn id(&self) -> &str {
        &self.intent_id
    }

    pub fn with_id(self, id: &str) -> Self {
        Self { intent_id: id.into(), ..self }
    }

    pub fn price(self, price: Decimal) -> Self {
        self.set("price", price)
    }

    /// In an amend, the new total, fills included.
    pub fn quantity(self, quantity: Decimal) -> Self {
        self.set("quantity", quantity)
    }

    /// Narrows a `cancel_all` to one market.
    pub fn instrument(self, instrument: &str) -> Self {
        self.set("instrument", instrument)
    }

    pub fn time_in_force(self, time_in_force: TimeInForce) -> Self {
        self.set("time_in_force", time_in_force)
    }

    pub fn post_only(self) -> Self {
        self.set("post_only", true)
    }

    /// Makes it a `gtd` order.
    pub fn expires_at(self, time: Timestamp) -> Self {
        self.time_in_force(TimeInForce::Gtd).set("expires_at", time)
    }

    pub fn reduce_only(self) -> Self {
        self.set("reduce_only", true)
    }

    /// Labels an order, or narrows a `cancel_all` to the orders with this label.
    pub fn tag(self, tag: &str) -> Self {
        self.set("tag", tag)
    }

    /// The version of the venue's acknowledgment that the target must still have.
    pub fn expected_version(self, version: u64) -> Self {
        self.set("expected_version", version)
    }

    /// An order or amend still unsent at this time is never sent.
    pub fn not_after(self, time: Timestamp) -> Self {
        self.set("not_after", time)
    }

    /// Admitted only if the earlier intent has a negative verdict and no other replacement.
    pub fn replaces(self, earlier_id: &str) -> Self {
        self.set("replaces", earlier_id)
    }
}
