//! An intent as its own tenant sees it. Only here, in fills and in the operators' view of an intent do client ids leave
//! PostgreSQL.

use domain::{
    Acknowledgment, Change, Decimal, Fill, Kind, OrderType, PayloadHash, Reason, Ref, Side, State,
    TimeInForce, Timestamp, Totals,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Intent {
    /// Null once it is erased, for an order adopted from the venue, and for a cancel or `cancel_all` that the ledger issued.
    pub intent_id: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    /// Null if it is erased, or if the intent is about an order that the ledger never had.
    pub account: Option<String>,
    pub instrument: Option<String>,
    pub side: Option<Side>,
    /// An order's price as it stands, after any amend.
    pub price: Option<Decimal>,
    /// Of all that an order has traded, cut off after 18 decimals. Null until it has traded.
    pub average_fill_price: Option<Decimal>,
    /// Grows with every change; of two copies, the higher one is the later.
    pub revision: u32,
    pub state: State,
    /// Wording to show to a customer.
    pub status_text: String,
    /// The canonical payload. Null for an id that was stopped before its request arrived, and for the `cancel_all` of
    /// a halt that covers more than one account.
    #[schema(value_type = Option<Payload>)]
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

/// What an intent asked for. It has the fields of its kind that were given, with the defaults that are hashed.
#[derive(Clone, Debug, Deserialize, ToSchema)]
pub struct Payload {
    pub kind: Kind,
    pub account: Option<String>,
    pub instrument: Option<String>,
    pub side: Option<Side>,
    pub order_type: Option<OrderType>,
    pub quantity: Option<Decimal>,
    pub quote_quantity: Option<Decimal>,
    pub price: Option<Decimal>,
    pub stop_price: Option<Decimal>,
    pub time_in_force: Option<TimeInForce>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    pub post_only: Option<bool>,
    pub reduce_only: Option<bool>,
    pub tag: Option<String>,
    pub target: Option<String>,
    pub target_ref: Option<Ref>,
    pub expected_version: Option<u64>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub not_after: Option<Timestamp>,
    pub replaces: Option<String>,
}

impl From<&domain::Intent> for Intent {
    fn from(intent: &domain::Intent) -> Self {
        let mut view = Self {
            intent_id: intent.id.as_ref().map(|id| id.expose().into()),
            reference: intent.key.reference,
            kind: intent.kind,
            account: intent.route.account.clone(),
            instrument: intent.route.instrument.clone(),
            side: intent.route.side,
            price: intent.order().and_then(|order| order.price.clone()),
            average_fill_price: None,
            revision: intent.revision,
            state: intent.state,
            status_text: intent.state.status_text(intent.kind).into(),
            payload: intent
                .payload_text
                .as_ref()
                .and_then(|text| RawValue::from_string(text.to_string()).ok()),
            payload_hash: intent.hash,
            intake_receipt: Receipt { received_at: intent.received_at },
            venue_acknowledgment: None,
            reason: intent.progress.reason.clone(),
            target_seen: intent.progress.target_seen,
            attested: intent.progress.attested,
            fill: None,
        };
        view.set_acknowledgment(intent.progress.acknowledgment.clone());
        view
    }
}

impl Intent {
    /// Shows the intent as `change` left it.
    pub fn apply(&mut self, change: Change) {
        self.revision = change.revision;
        self.state = change.state;
        self.status_text = change.state.status_text(self.kind).into();
        self.reason = change.reason;
        self.attested = change.attested;
        self.set_acknowledgment(change.venue_acknowledgment);
    }

    fn set_acknowledgment(&mut self, acknowledgment: Option<Acknowledgment>) {
        let figures = acknowledgment.as_ref().filter(|_| self.kind == Kind::Place);
        // Some venues state the price of a market order as zero.
        self.price =
            figures.and_then(|it| it.price.clone()).filter(Decimal::is_positive).or(self.price.take());
        self.average_fill_price = figures.and_then(|it| {
            let (quantity, notional) = it.filled_quantity.clone().zip(it.filled_notional.clone())?;
            Totals { quantity, notional, ..Totals::default() }.average_price()
        });
        self.venue_acknowledgment = acknowledgment;
    }
}
