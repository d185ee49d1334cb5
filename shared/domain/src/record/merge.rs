//! Merges the versions of a venue's record. Each field takes its value from the highest version that states
//! it, so a field that is left out stays unchanged, and the order of arrival makes no difference (invariant 6).

use super::{Acknowledgment, Fill, Record, RecordStatus};
use crate::{Decimal, Kind, Progress, Reason, State};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::collections::BTreeMap;

/// What the ledger must remember of an order's records, besides their merged figures.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Records {
    #[serde(skip_serializing_if = "crate::is_default")]
    pub carried: Carried,
    #[serde(skip_serializing_if = "crate::is_default")]
    pub fills: FillTotals,
    /// How the highest version relates to the order as sent.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub subject: Subject,
    /// The highest version is a rejection. The order is canceled instead if a lower version has fills.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub is_rejection: bool,
    /// The highest version names this fill, although its total is too low to include it. That is a busted
    /// trade if another version counts the fill, and otherwise a wrong total.
    pub uncounted_fill: Option<String>,
}

/// For each field that the highest version leaves out, the version that its value comes from, or 0 if none.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Carried {
    pub venue_order_id: Option<u64>,
    pub quantity: Option<u64>,
    pub price: Option<u64>,
    pub filled_quantity: Option<u64>,
    pub filled_notional: Option<u64>,
    pub fees: Option<u64>,
    pub reason: Option<u64>,
}

/// The sums over every fill that is kept, busted ones included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FillTotals {
    pub quantity: Decimal,
    pub notional: Decimal,
    /// The venue gave one fill two contents. The sums would depend on which came first, so they stay zero.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub is_contradicted: bool,
}

/// What a record is about, compared with the intent that has its ref.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    #[default]
    AsSent,
    /// It has another payload hash. The venue holds other content under the ref, and has the last word.
    OtherContent,
    OtherAccount,
    OtherInstrument,
    OtherSide,
    /// Its instrument is none of the tenant's markets, so the ledger does not know its assets.
    UnknownMarket,
}

impl Subject {
    /// Whether the record's figures may move money.
    pub fn is_bookable(self) -> bool {
        matches!(self, Self::AsSent | Self::OtherContent)
    }
}

impl FillTotals {
    pub fn add(&mut self, fill: &Fill) {
        if !self.is_contradicted {
            self.quantity += &fill.quantity;
            self.notional += &(&fill.quantity * &fill.price);
        }
    }

    pub fn contradicted() -> Self {
        Self { is_contradicted: true, ..Self::default() }
    }
}

/// Where a record goes among those that the ledger has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// It gives the status and every field that it states.
    Top,
    /// It gives only the fields that no higher version states.
    Below,
}

struct Merge {
    place: Place,
    version: u64,
    /// The highest version before this record, or 0.
    highest: u64,
    is_contradiction: bool,
}

impl Merge {
    fn field<T: PartialEq>(&mut self, value: &mut T, carried: &mut Option<u64>, stated: Option<T>) {
        let source = carried.unwrap_or(self.highest);
        match (self.place, stated) {
            (Place::Top, Some(stated)) => (*value, *carried) = (stated, None),
            (Place::Top, None) => *carried = Some(source.min(self.version - 1)),
            (Place::Below, Some(stated)) if self.version > source => {
                (*value, *carried) = (stated, (self.version < self.highest).then_some(self.version));
            }
            (Place::Below, Some(stated)) if self.version == self.highest => {
                self.is_contradiction |= *value != stated;
            }
            (Place::Below, _) => {}
        }
    }
}

impl Progress {
    /// Returns whether the record has the highest version so far and gives one of its fields another value.
    pub(crate) fn merge(&mut self, record: &Record, subject: Subject, place: Place) -> bool {
        let is_order = record.kind == Kind::Place;
        if self.acknowledgment.is_none() {
            // Any reason so far was the ledger's own.
            self.reason = None;
        }
        let merged = self.acknowledgment.get_or_insert_with(|| Acknowledgment::blank(record));
        let mut merge =
            Merge { place, version: record.version, highest: merged.version, is_contradiction: false };
        let carried = &mut self.records.carried;

        let figure = |value: &Option<Decimal>| value.clone().filter(|_| subject.is_bookable()).map(Some);
        merge.field(
            &mut merged.venue_order_id,
            &mut carried.venue_order_id,
            record.venue_order_id.clone().map(Some),
        );
        merge.field(&mut merged.quantity, &mut carried.quantity, figure(&record.quantity));
        merge.field(&mut merged.price, &mut carried.price, figure(&record.price));
        merge.field(&mut self.reason, &mut carried.reason, stated_reason(record));
        if is_order {
            let total = |value| figure(value).filter(|_| record.states_totals());
            merge.field(
                &mut merged.filled_quantity,
                &mut carried.filled_quantity,
                total(&record.filled_quantity),
            );
            merge.field(
                &mut merged.filled_notional,
                &mut carried.filled_notional,
                total(&record.filled_notional),
            );
            // A rejection with no fills does not refund the fees of a trade that stands.
            let fees = record.fees.as_ref().filter(|_| subject.is_bookable()).map(charged);
            let fees = fees.filter(|fees| record.states_totals() || !fees.is_empty()).map(Some);
            merge.field(&mut merged.fees, &mut carried.fees, fees);
        }

        if place == Place::Top {
            (merged.version, merged.at) = (record.version, record.at);
            merged.target = record.target.as_ref().map(|target| Box::new(target.acknowledgment()));
            self.records.subject = subject;
            self.records.is_rejection = record.status == RecordStatus::Rejected;
        }
        if !is_order {
            // A cancel or amend has no figures of its own, so a lower version has nothing to add.
            self.records = Records::default();
        }
        merge.is_contradiction
    }

    /// The state that the merged records show, given the status of the highest version.
    pub(crate) fn merged_state(&self, stated: State) -> State {
        let filled = self.acknowledgment.as_ref().and_then(|merged| merged.filled_quantity.as_ref());
        match (self.records.is_rejection, filled.is_some_and(Decimal::is_positive)) {
            (false, _) => stated,
            (true, false) => State::VenueRejected,
            (true, true) => State::VenueConfirmedCanceled,
        }
    }
}

impl Record {
    /// A rejection says nothing about fills unless it has some. Only a bust takes back a trade.
    fn states_totals(&self) -> bool {
        self.status != RecordStatus::Rejected
            || self.filled_quantity.as_ref().is_some_and(Decimal::is_positive)
    }

    /// This record alone, merged with no other.
    pub fn acknowledgment(&self) -> Acknowledgment {
        let mut progress = Progress::default();
        progress.merge(self, Subject::AsSent, Place::Top);
        progress.acknowledgment.expect("a merge leaves an acknowledgment")
    }
}

impl Acknowledgment {
    /// What the first record is merged into.
    fn blank(first: &Record) -> Self {
        let is_order = first.kind == Kind::Place;
        Self {
            venue_order_id: None,
            version: 0,
            quantity: None,
            price: None,
            filled_quantity: is_order.then(Decimal::zero),
            filled_notional: is_order.then(Decimal::zero),
            fees: is_order.then(BTreeMap::new),
            at: first.at,
            target: None,
            disputed: false,
        }
    }
}

/// `None` leaves the reason as it is: a later version of a canceled order need not repeat it.
fn stated_reason(record: &Record) -> Option<Option<Reason>> {
    let unexplained = || Reason { code: "rejected".into(), message: "The venue gave no reason.".into() };
    match record.status {
        RecordStatus::Rejected => Some(Some(record.reason.clone().unwrap_or_else(unexplained))),
        RecordStatus::Canceled => record.reason.clone().map(Some),
        RecordStatus::Live | RecordStatus::Partial | RecordStatus::Filled | RecordStatus::Applied => {
            Some(None)
        }
    }
}

fn charged(fees: &BTreeMap<String, Decimal>) -> BTreeMap<String, Decimal> {
    fees.iter().filter(|(_, fee)| !fee.is_zero()).map(|(asset, fee)| (asset.clone(), fee.clone())).collect()
}
