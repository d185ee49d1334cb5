//! The client API's replies. Requests are read by [`domain::Submission`].

mod entries;
mod history;
mod intent;

pub use entries::*;
pub use history::*;
pub use intent::*;

use domain::{Contract, Decimal, Feature, Limits, Timestamp};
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
pub struct Listing {
    /// Oldest first, unless `order=desc` was asked for.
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

/// An account's totals at some time. What was held then is not kept.
#[derive(Debug, Serialize, Deserialize)]
pub struct PastBalances {
    pub balances: BTreeMap<String, PastBalance>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PastBalance {
    pub total: Decimal,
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
