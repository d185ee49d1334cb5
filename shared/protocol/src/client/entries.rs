//! Fills and movements: two views of the entries (invariant 14).

use domain::{AccountKey, Decimal, Ref, Side, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use utoipa::ToSchema;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Fills {
    /// In the order in which they were booked.
    pub fills: Vec<BookedFill>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// An order's rows add up to its totals.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BookedFill {
    /// The order's.
    #[serde(rename = "ref")]
    pub reference: Ref,
    /// Null if the venue made the order, or if the id is erased.
    pub intent_id: Option<String>,
    /// Null if the name is unknown or erased.
    pub account: Option<String>,
    pub account_key: AccountKey,
    pub instrument: String,
    pub side: Side,
    /// The venue's. A reversal has that of its trade, if exactly one trade has its quantity and price.
    pub fill_id: Option<String>,
    pub quantity: Decimal,
    /// Null if the quantity is zero, as for a late fee.
    pub price: Option<Decimal>,
    /// With no multiplier.
    pub notional: Decimal,
    /// By asset. A refund or a rebate is negative.
    pub fees: BTreeMap<String, Decimal>,
    /// The venue's time, to which `from` and `to` apply.
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    #[schema(value_type = String, format = DateTime)]
    pub booked_at: Timestamp,
    pub kind: FillKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FillKind {
    Trade,
    /// The venue took back a trade. The quantity is negative.
    Reversal,
    /// What the venue's totals show and no fill explains. If the fill comes later, a negative row makes room for it.
    Unreported,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Movements {
    /// In the order in which they were booked.
    pub movements: Vec<Movement>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// An account's rows add up to its `total`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Movement {
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// Null if the name is unknown or erased.
    pub account: Option<String>,
    pub account_key: AccountKey,
    pub asset: String,
    pub amount: Decimal,
    pub kind: MovementKind,
    /// The order behind a trade or a fee.
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MovementKind {
    /// The sum of earlier movements that are no longer kept.
    Opening,
    Funding,
    Transfer,
    Trade,
    Fee,
    Adjustment,
}
