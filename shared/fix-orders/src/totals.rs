//! An order's fills and fees so far.
//!
//! The notional is the exact sum over the trades. AvgPx is rounded, so it counts only while trades are missing.

use domain::Decimal;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trade {
    pub(crate) quantity: Decimal,
    pub(crate) price: Decimal,
    pub(crate) fees: BTreeMap<String, Decimal>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Filled {
    pub quantity: Decimal,
    pub notional: Decimal,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Totals {
    /// Over the trades that stand.
    traded: Filled,
    /// The venue's own totals, while they are above those.
    stated: Option<Filled>,
    pub fees: BTreeMap<String, Decimal>,
}

impl Totals {
    pub fn filled(&self) -> &Filled {
        self.stated.as_ref().unwrap_or(&self.traded)
    }

    pub fn is_estimate(&self) -> bool {
        self.stated.is_some()
    }

    pub fn add(&mut self, trade: &Trade) {
        self.traded.quantity += &trade.quantity;
        self.traded.notional += &(&trade.quantity * &trade.price);
        for (asset, fee) in &trade.fees {
            *self.fees.entry(asset.clone()).or_default() += fee;
        }
        self.drop_needless_estimate();
    }

    pub fn remove(&mut self, trade: &Trade) {
        for filled in [&mut self.traded].into_iter().chain(&mut self.stated) {
            filled.quantity -= &trade.quantity;
            filled.notional -= &(&trade.quantity * &trade.price);
        }
        for (asset, fee) in &trade.fees {
            *self.fees.entry(asset.clone()).or_default() -= fee;
        }
    }

    /// Takes a CumQty that is above what is known. Without an AvgPx, what is missing is valued at `price`.
    pub fn raise_to(&mut self, quantity: &Decimal, average: Option<&Decimal>, price: Option<&Decimal>) {
        let known = self.filled();
        if *quantity > known.quantity {
            let at_price =
                || &known.notional + &(&(quantity - &known.quantity) * &price.cloned().unwrap_or_default());
            let notional =
                average.filter(|it| !it.is_zero()).map_or_else(at_price, |average| quantity * average);
            self.stated = Some(Filled { quantity: quantity.clone(), notional });
        }
    }

    /// For a bust or a correction of a trade that the estimate covers. The report's own totals then replace it.
    pub fn forget_estimate(&mut self) {
        self.stated = None;
    }

    fn drop_needless_estimate(&mut self) {
        self.stated.take_if(|stated| stated.quantity <= self.traded.quantity);
    }
}
