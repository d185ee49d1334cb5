//! What a venue says about an intent. Records are cumulative and ordered by version (invariant 6).

mod merge;
mod parse;

pub(crate) use merge::Place;
pub use merge::{Carried, FillTotals, Records, Subject};

use crate::lenient::AMOUNT_DIGITS;
use crate::{Decimal, Kind, PayloadHash, Reason, Ref, Side, State, Timestamp, check_account};
use chrono::Datelike;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use utoipa::ToSchema;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RecordStatus {
    Live,
    Partial,
    Filled,
    Canceled,
    Rejected,
    Applied,
}

impl RecordStatus {
    pub fn state(self) -> State {
        match self {
            Self::Live => State::VenueConfirmedLive,
            Self::Partial => State::VenueConfirmedPartial,
            Self::Filled => State::VenueConfirmedFilled,
            Self::Canceled => State::VenueConfirmedCanceled,
            Self::Rejected => State::VenueRejected,
            Self::Applied => State::VenueConfirmedApplied,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Fill {
    pub fill_id: String,
    pub quantity: Decimal,
    pub price: Decimal,
}

/// One version of a venue's record of an intent.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Record {
    /// The tenant's name.
    pub tenant: String,
    #[serde(rename = "ref", deserialize_with = "any_ref")]
    pub reference: Ref,
    /// Absent on an order of the venue's own making.
    pub payload_hash: Option<PayloadHash>,
    pub kind: Kind,
    pub account: String,
    /// The market's symbol.
    pub instrument: String,
    pub version: u64,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub status: RecordStatus,
    pub reason: Option<Reason>,
    pub venue_order_id: Option<String>,
    pub side: Option<Side>,
    pub quantity: Option<Decimal>,
    pub price: Option<Decimal>,
    pub filled_quantity: Option<Decimal>,
    /// The sum of quantity times price over its fills, with no multiplier.
    pub filled_notional: Option<Decimal>,
    /// Fees so far, by asset. If absent they are unchanged, and `{}` means none.
    pub fees: Option<BTreeMap<String, Decimal>>,
    pub last_fill: Option<Fill>,
    /// On a cancel or amend, the target's record as it now stands; absent if the venue has none.
    #[schema(no_recursion)]
    pub target: Option<Box<Record>>,
}

/// The venue's side of an intent. An order has the figures; a cancel or amend has its `target`'s.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Acknowledgment {
    pub venue_order_id: Option<String>,
    pub version: u64,
    pub quantity: Option<Decimal>,
    pub price: Option<Decimal>,
    pub filled_quantity: Option<Decimal>,
    /// The sum of quantity times price over its fills, with no multiplier.
    pub filled_notional: Option<Decimal>,
    pub fees: Option<BTreeMap<String, Decimal>>,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    #[schema(no_recursion)]
    pub target: Option<Box<Acknowledgment>>,
    /// The venue's record does not match the order. Until that is settled the order keeps its hold, even if it
    /// is closed, and these figures may not be the ones that are booked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub disputed: bool,
}

fn any_ref<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Ref, D::Error> {
    String::deserialize(json).map(|name| Ref::of_venues_own(&name))
}

/// Whether the ledger can store what a venue calls an instrument, an asset or a fill.
pub fn is_name(text: &str) -> bool {
    (1..=256).contains(&text.len()) && !text.contains(char::is_control)
}

impl Record {
    /// Whether the record can be booked. The error names the field at fault.
    pub fn check(&self) -> Result<(), String> {
        let require = |holds: bool, complaint: &str| if holds { Ok(()) } else { Err(complaint.to_owned()) };
        require((1..=i64::MAX as u64).contains(&self.version), "`version` must be 1 or more")?;
        require((1..=9999).contains(&self.at.year()), "`at` must lie in the years 1 to 9999")?;
        check_account(&self.account).map_err(|error| format!("`account` {error}"))?;
        require(is_name(&self.instrument), "`instrument` must be 1 to 256 bytes of text")?;

        let fill = self.last_fill.as_ref();
        let amounts = [
            ("quantity", self.quantity.as_ref()),
            ("price", self.price.as_ref()),
            ("filled_quantity", self.filled_quantity.as_ref()),
            ("filled_notional", self.filled_notional.as_ref()),
            ("last_fill.quantity", fill.map(|fill| &fill.quantity)),
            ("last_fill.price", fill.map(|fill| &fill.price)),
        ];
        if let Some((name, _)) =
            amounts.iter().find(|(_, amount)| amount.is_some_and(|it| !it.fits(AMOUNT_DIGITS)))
        {
            return Err(format!("`{name}` {}", crate::DecimalError::TooLong(AMOUNT_DIGITS)));
        }
        let filled = self.filled_quantity.as_ref();
        require(!filled.is_some_and(Decimal::is_negative), "`filled_quantity` must not be negative")?;
        require(
            fill.is_none_or(|fill| fill.quantity.is_positive()),
            "`last_fill.quantity` must be above zero",
        )?;
        let mut fees = self.fees.iter().flatten();
        require(
            fees.all(|(asset, fee)| is_name(asset) && fee.fits(AMOUNT_DIGITS)),
            "`fees` has an asset or an amount out of range",
        )?;
        require(fill.is_none_or(|fill| is_name(&fill.fill_id)), "`fill_id` must be 1 to 256 bytes of text")?;

        match (self.kind, self.status) {
            (Kind::CancelAll, _) => Err("`kind` must be place, cancel or amend".into()),
            (Kind::Place, RecordStatus::Applied) => Err("an order's `status` cannot be applied".into()),
            (Kind::Place, _) if self.target.is_some() => Err("an order has no `target`".into()),
            (Kind::Place, RecordStatus::Rejected) if filled.is_none_or(Decimal::is_zero) => Ok(()),
            (Kind::Place, _) => {
                require(filled.is_some(), "`filled_quantity` is missing")?;
                require(self.filled_notional.is_some(), "`filled_notional` is missing")
            }
            (Kind::Cancel | Kind::Amend, RecordStatus::Applied | RecordStatus::Rejected) => {
                let Some(target) = &self.target else { return Ok(()) };
                require(target.tenant == self.tenant, "`target` belongs to another tenant")?;
                require(target.kind == Kind::Place, "`target` must be an order")?;
                target.check().map_err(|complaint| format!("in `target`: {complaint}"))
            }
            (Kind::Cancel | Kind::Amend, _) => {
                Err("the `status` of a cancel or amend is applied or rejected".into())
            }
        }
    }
}
