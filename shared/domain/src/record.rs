//! What a venue says about an intent. Records are cumulative and ordered by version (invariant 6).

use crate::{Decimal, Kind, PayloadHash, Reason, Ref, Side, State, Timestamp, check_account};
use chrono::Datelike;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use utoipa::ToSchema;

/// The most digits of a venue's amount on each side of the point: room for any product of two of ours.
const RECORD_DIGITS: u32 = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Record {
    /// The tenant's name.
    pub tenant: String,
    #[serde(rename = "ref", deserialize_with = "Ref::as_a_venue_names_it")]
    pub reference: Ref,
    /// Absent on an order of the venue's own making.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payload_hash: Option<PayloadHash>,
    pub kind: Kind,
    pub account: String,
    pub instrument: String,
    pub version: u64,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub status: RecordStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub venue_order_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<Decimal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Decimal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filled_quantity: Option<Decimal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filled_notional: Option<Decimal>,
    /// Fees so far, by asset.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fees: Option<BTreeMap<String, Decimal>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_fill: Option<Fill>,
    /// On a cancel or amend, the target's record as it now stands; absent if the venue has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub target: Option<Box<Record>>,
}

/// The venue's side of an intent. An order has the figures; a cancel or amend has its `target`'s.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Acknowledgment {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub venue_order_id: Option<String>,
    pub version: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<Decimal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Decimal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filled_quantity: Option<Decimal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filled_notional: Option<Decimal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fees: Option<BTreeMap<String, Decimal>>,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(no_recursion)]
    pub target: Option<Box<Acknowledgment>>,
}

impl Acknowledgment {
    /// The time and the target are left out: they may differ between two tellings of one version.
    pub fn has_figures_of(&self, other: &Self) -> bool {
        (&self.venue_order_id, &self.quantity, &self.price)
            == (&other.venue_order_id, &other.quantity, &other.price)
            && (&self.filled_quantity, &self.filled_notional)
                == (&other.filled_quantity, &other.filled_notional)
            && self.fees == other.fees
    }
}

/// The base and quote assets that `BASE-QUOTE` names.
pub fn assets_of(instrument: &str) -> Option<(&str, &str)> {
    instrument.split_once('-').filter(|(base, quote)| is_name(base) && is_name(quote))
}

fn is_name(text: &str) -> bool {
    (1..=256).contains(&text.len()) && !text.contains(char::is_control)
}

impl Record {
    /// Reads a record and checks that it can be booked. The error says why not.
    pub fn parse(json: &str) -> Result<Self, String> {
        let record: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        record.check()?;
        Ok(record)
    }

    pub fn check(&self) -> Result<(), String> {
        let require = |holds: bool, complaint: &str| if holds { Ok(()) } else { Err(complaint.to_owned()) };
        require((1..=i64::MAX as u64).contains(&self.version), "`version` must be 1 or more")?;
        require((1..=9999).contains(&self.at.year()), "`at` must lie in the years 1 to 9999")?;
        check_account(&self.account).map_err(|error| format!("`account` {error}"))?;
        require(assets_of(&self.instrument).is_some(), "`instrument` must be BASE-QUOTE")?;

        let fill = self.last_fill.as_ref();
        let figures = [&self.quantity, &self.price, &self.filled_quantity, &self.filled_notional];
        let mut amounts =
            figures.into_iter().flatten().chain(fill.into_iter().flat_map(|f| [&f.quantity, &f.price]));
        require(
            amounts.all(|amount| !amount.is_negative() && amount.fits(RECORD_DIGITS)),
            "an amount is out of range",
        )?;
        let mut fees = self.fees.iter().flatten();
        require(fees.all(|(asset, fee)| is_name(asset) && fee.fits(RECORD_DIGITS)), "a fee is out of range")?;
        require(fill.is_none_or(|fill| is_name(&fill.fill_id)), "`fill_id` must be 1 to 256 bytes of text")?;

        match (self.kind, self.status) {
            (Kind::CancelAll, _) => Err("`kind` must be place, cancel or amend".into()),
            (Kind::Place, RecordStatus::Applied) => Err("an order cannot be `applied`".into()),
            (Kind::Place, _) if self.target.is_some() => Err("an order has no `target`".into()),
            (Kind::Place, RecordStatus::Rejected) => Ok(()),
            (Kind::Place, _) => require(
                self.venue_order_id.is_some()
                    && self.side.is_some()
                    && self.quantity.is_some()
                    && self.filled_quantity.is_some()
                    && self.filled_notional.is_some(),
                "an order needs venue_order_id, side, quantity, filled_quantity and filled_notional",
            ),
            (Kind::Cancel | Kind::Amend, RecordStatus::Applied | RecordStatus::Rejected) => {
                let Some(target) = &self.target else { return Ok(()) };
                require(target.tenant == self.tenant, "`target` belongs to another tenant")?;
                require(target.kind == Kind::Place, "`target` must be an order")?;
                target.check().map_err(|complaint| format!("in `target`: {complaint}"))
            }
            (Kind::Cancel | Kind::Amend, _) => Err("a cancel or amend is `applied` or `rejected`".into()),
        }
    }

    pub fn acknowledgment(&self) -> Acknowledgment {
        let is_order = self.kind == Kind::Place;
        let so_far = |amount: &Option<Decimal>| is_order.then(|| amount.clone().unwrap_or_default());
        let charged = self.fees.iter().flatten().filter(|(_, fee)| !fee.is_zero());
        Acknowledgment {
            venue_order_id: self.venue_order_id.clone(),
            version: self.version,
            quantity: self.quantity.clone(),
            price: self.price.clone(),
            filled_quantity: so_far(&self.filled_quantity),
            filled_notional: so_far(&self.filled_notional),
            fees: is_order.then(|| charged.map(|(asset, fee)| (asset.clone(), fee.clone())).collect()),
            at: self.at,
            target: self.target.as_ref().map(|target| Box::new(target.acknowledgment())),
        }
    }
}
