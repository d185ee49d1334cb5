//! The client API's replies. Requests are read by [`domain::Submission`].

use domain::{
    Acknowledgment, Contract, Decimal, Feature, Fill, Kind, Limits, PayloadHash, Reason, Ref, State, Step,
    Timestamp,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use utoipa::ToSchema;

pub const MAX_BODY_BYTES: usize = 1 << 20;
pub const MAX_BATCH: usize = 1_000;
pub const MAX_PAGE: u32 = 1_000;
/// A longer `Prefer: wait` is cut to this.
pub const MAX_WAIT_SECONDS: u64 = 120;
/// A dead man's switch can be set at most a day ahead.
pub const MAX_SWITCH_SECONDS: u32 = 86_400;
pub const MAX_SWITCHES_PER_ACCOUNT: u32 = 1_000;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Intent {
    /// Null for an order adopted from the venue, and for a cancel or `cancel_all` that the ledger issued.
    pub intent_id: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub kind: Kind,
    /// Grows with every change; of two copies, the higher one is the later.
    pub revision: u32,
    pub state: State,
    /// Wording to show to a customer.
    pub status_text: String,
    /// The canonical payload. Null for an id that was stopped before its request arrived, and for the `cancel_all` of
    /// a halt that covers more than one account.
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

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Positions {
    /// By market. One that has been closed again stays, at zero.
    pub positions: BTreeMap<String, Position>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Position {
    /// What the account has bought, less what it has sold.
    pub net_quantity: Decimal,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Markets {
    /// In the order of their names.
    pub markets: Vec<Market>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Market {
    /// An order's `instrument`.
    pub name: String,
    pub status: MarketStatus,
    #[serde(flatten)]
    pub contract: Contract,
    pub tick: Decimal,
    pub lot: Decimal,
    /// The share of a buy's cost that is held on top of it, for fees.
    pub fee_allowance: Decimal,
    #[serde(flatten)]
    pub limits: Limits,
    /// What orders may use here, beyond the terms that every venue carries out.
    pub features: Vec<Feature>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MarketStatus {
    Open,
    /// An operator has halted the market, its venue or the tenant.
    Halted,
    /// It is disabled, or has not passed the gate.
    Disabled,
}

impl Market {
    /// Each of a tenant's markets, as its clients see them.
    pub fn all_of<'a>(
        tenant: &'a domain::Tenant,
        catalog: &'a domain::Catalog,
    ) -> impl Iterator<Item = Self> {
        tenant.markets.iter().map(|(name, market)| {
            let venue = catalog.venue(&market.venue);
            let status = if !market.enabled {
                MarketStatus::Disabled
            } else if tenant.halted || market.halted || venue.is_some_and(|venue| venue.halted) {
                MarketStatus::Halted
            } else {
                MarketStatus::Open
            };
            let declared = venue.into_iter().flat_map(|venue| venue.features.iter().copied());
            Self {
                name: name.clone(),
                status,
                contract: market.contract.clone(),
                tick: market.tick.clone(),
                lot: market.lot.clone(),
                fee_allowance: market.fee_allowance.clone(),
                limits: market.limits.as_deref().cloned().unwrap_or_default(),
                features: declared.filter(|feature| market.contract.allows(*feature)).collect(),
            }
        })
    }
}

/// Arms, renews or disarms a dead man's switch.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelAllAfter {
    /// Unless this call is repeated within so many seconds, the ledger issues a `cancel_all`. 0 disarms the switch.
    #[serde(deserialize_with = "domain::lenient::whole_number")]
    #[schema(maximum = 86_400)]
    pub seconds: u64,
    /// The switch covers only the orders with this tag. Each tag has a switch of its own.
    #[schema(min_length = 1, max_length = 64, pattern = r"^[^\x00-\x1f\x7f-\x9f]+$")]
    pub tag: Option<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Switch {
    /// Null if it is disarmed.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub fires_at: Option<Timestamp>,
}
