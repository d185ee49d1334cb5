//! Entries (invariant 14). A balance's total changes only by an entry, and an order's entries are its fills.

use crate::discrepancy::is_rounding_of;
use crate::{AccountId, Decimal, Fill, Ref, Side, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fmt;

/// A quotient is cut off after this many decimals.
const PLACES: i64 = 18;

/// Amounts by asset.
pub type Amounts = BTreeMap<String, Decimal>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum EntryKind {
    /// The sum of earlier entries that are no longer kept.
    Opening,
    Funding,
    Transfer,
    Adjustment,
    /// A fill that the venue reported.
    Trade,
    /// The venue took back a trade.
    Reversal,
    /// A change in an order's totals that no fill explains.
    Unreported,
}

impl EntryKind {
    pub fn is_of_order(self) -> bool {
        matches!(self, Self::Trade | Self::Reversal | Self::Unreported)
    }
}

/// All that one event did to one account.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub account: AccountId,
    /// `None` if it is unknown or erased.
    pub account_name: Option<String>,
    pub kind: EntryKind,
    /// Added to the account's balances.
    pub amounts: Amounts,
    /// Taken from them.
    pub fees: Amounts,
    pub execution: Option<Execution>,
}

/// What an entry adds to its order's totals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    pub order: Ref,
    pub instrument: String,
    pub side: Side,
    pub fill_id: Option<String>,
    pub quantity: Decimal,
    /// `None` if the quantity is zero, as for a late fee.
    pub price: Option<Decimal>,
    pub notional: Decimal,
    /// The venue's time.
    pub at: Timestamp,
}

impl Entry {
    /// Money that moves with no order behind it.
    pub fn new(account: AccountId, account_name: Option<&str>, kind: EntryKind, amounts: Amounts) -> Self {
        let account_name = account_name.map(Into::into);
        Self { account, account_name, kind, amounts, fees: Amounts::new(), execution: None }
    }
}

/// An order's cumulative figures, or a part of them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Totals {
    pub quantity: Decimal,
    pub notional: Decimal,
    /// With no zeros.
    pub fees: Amounts,
}

/// A fill that the ledger has just learned of, and the time of its record.
#[derive(Clone, Debug)]
pub(crate) struct NewFill {
    pub fill: Fill,
    pub at: Timestamp,
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} worth {}", self.quantity, self.notional)?;
        self.fees.iter().try_for_each(|(asset, fee)| write!(f, " with a fee of {fee} {asset}"))
    }
}

impl Totals {
    pub fn average_price(&self) -> Option<Decimal> {
        (!self.quantity.is_zero()).then(|| self.notional.divide_down(&self.quantity, PLACES))
    }

    pub fn plus(&self, other: &Self) -> Self {
        let mut fees = self.fees.clone();
        for (asset, fee) in &other.fees {
            *fees.entry(asset.clone()).or_default() += fee;
        }
        fees.retain(|_, fee| !fee.is_zero());
        Self { quantity: &self.quantity + &other.quantity, notional: &self.notional + &other.notional, fees }
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        let fees = other.fees.iter().map(|(asset, fee)| (asset.clone(), -fee)).collect();
        self.plus(&Self { quantity: -&other.quantity, notional: -&other.notional, fees })
    }

    /// The part of these totals that is this fill's. A venue states fees only as an order's total, so fills that
    /// arrive together share them by quantity, and the last takes what is left.
    fn share_of(&self, fill: &Fill) -> Self {
        let mut share = Self {
            quantity: fill.quantity.clone(),
            notional: &fill.quantity * &fill.price,
            ..Self::default()
        };
        if self.quantity == fill.quantity {
            share.fees = self.fees.clone();
            if is_rounding_of(&self.notional, &share.notional) {
                share.notional = self.notional.clone();
            }
        } else if self.quantity > fill.quantity {
            let part = |fee: &Decimal| (fee * &fill.quantity).divide_down(&self.quantity, PLACES);
            share.fees = self.fees.iter().map(|(asset, fee)| (asset.clone(), part(fee))).collect();
            share.fees.retain(|_, fee| !fee.is_zero());
        }
        share
    }

    /// Divides this change in an order's totals into rows that add up to it. `unreported` is the part of the order that
    /// no fill has explained so far, out of which a late fill is taken.
    pub(crate) fn into_rows(self, fill: Option<&Fill>, unreported: &mut Self) -> Vec<(EntryKind, Self)> {
        if fill.is_none() && self.quantity.is_negative() {
            return vec![(EntryKind::Reversal, self)];
        }
        let mut rows = Vec::new();
        let mut rest = unreported.plus(&self);
        if let Some(fill) = fill {
            let trade = rest.share_of(fill);
            rest = rest.minus(&trade);
            rows.push((EntryKind::Trade, trade));
        }
        // The totals have no room for the fill, so it replaces another, or has been busted already.
        if rest.quantity.is_negative() {
            rows.push((EntryKind::Reversal, std::mem::take(&mut rest)));
        }
        let unexplained = rest.minus(unreported);
        if unexplained != Self::default() {
            rows.push((EntryKind::Unreported, unexplained));
        }
        // No later fill can explain a fee or a notional that has no quantity.
        *unreported = if rest.quantity.is_zero() { Self::default() } else { rest };
        rows
    }
}
