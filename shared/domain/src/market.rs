//! A market: what is traded, where, and within which limits.

use crate::{Decimal, Feature, Side};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq)]
pub struct Market {
    pub venue: String,
    /// What the venue calls it, unless that is its name.
    pub symbol: Option<String>,
    pub contract: Contract,
    /// Oldest first. An order keeps the contract that it was admitted under, because its trades can be busted long
    /// after it has closed.
    pub earlier_contracts: Vec<Contract>,
    pub tick: Decimal,
    pub lot: Decimal,
    /// The share of a buy's cost that is held on top of it, for fees.
    pub fee_allowance: Decimal,
    /// Boxed, because a process may hold hundreds of thousands of markets and most have no limits.
    pub limits: Option<Box<Limits>>,
    pub enabled: bool,
    pub halted: bool,
}

/// What a trade in a market does to an account.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Contract {
    pub base: String,
    pub quote: String,
    /// A trade costs its quantity times its price times this.
    pub multiplier: Decimal,
    pub settlement: Settlement,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Settlement {
    /// A trade swaps the base asset for the quote asset, and an order holds what it would spend.
    Spot,
    /// Margin and derivatives. Positions and fees are booked, and nothing is held or swapped.
    External,
}

/// Bounds on one order, and on the result of an amend.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Limits {
    /// In the quote asset: quantity times price times the multiplier.
    pub min_notional: Option<Decimal>,
    pub max_notional: Option<Decimal>,
    pub max_quantity: Option<Decimal>,
    /// The share by which a buy may be above the reference price, or a sell below it.
    pub price_band: Option<Decimal>,
}

impl Limits {
    /// As a [`Market`] keeps them.
    pub fn if_any(self) -> Option<Box<Self>> {
        (self != Self::default()).then(|| self.into())
    }
}

impl Contract {
    pub fn spot(base: &str, quote: &str) -> Self {
        Self { base: base.into(), quote: quote.into(), multiplier: 1.into(), settlement: Settlement::Spot }
    }

    /// A venue knows no multiplier, so it would spend that many times an order's `quote_quantity`.
    pub fn allows(&self, feature: Feature) -> bool {
        feature != Feature::QuoteQuantity || self.multiplier == 1.into()
    }

    /// An order holds the asset that it would spend.
    pub fn held_asset(&self, side: Side) -> Option<&str> {
        match (self.settlement, side) {
            (Settlement::Spot, Side::Buy) => Some(&self.quote),
            (Settlement::Spot, Side::Sell) => Some(&self.base),
            (Settlement::External, _) => None,
        }
    }
}

impl Market {
    /// An enabled market with no symbol of its own, no fee allowance and no limits.
    pub fn new(venue: &str, contract: Contract, tick: Decimal, lot: Decimal) -> Self {
        Self {
            venue: venue.into(),
            symbol: None,
            contract,
            earlier_contracts: Vec::new(),
            tick,
            lot,
            fee_allowance: Decimal::zero(),
            limits: None,
            enabled: true,
            halted: false,
        }
    }

    /// What the venue calls the market, whose own name is `name`.
    pub fn symbol_or<'a>(&'a self, name: &'a str) -> &'a str {
        self.symbol.as_deref().unwrap_or(name)
    }

    /// Contracts are numbered from 0, and the present one has the highest number.
    pub(crate) fn contract_numbered(&self, number: usize) -> Option<&Contract> {
        self.earlier_contracts.iter().chain([&self.contract]).nth(number)
    }
}

/// A tenant's markets, by name.
#[derive(Clone, Debug, Default)]
pub struct Markets {
    by_name: BTreeMap<String, Market>,
    /// By venue and symbol, for the markets that have a symbol of their own.
    names: HashMap<String, HashMap<String, String>>,
}

impl Markets {
    /// The name of the market that a venue means by `symbol`.
    pub fn name_of(&self, venue: &str, symbol: &str) -> Option<&str> {
        let by_name =
            || self.get_key_value(symbol).filter(|(_, it)| it.symbol.is_none()).map(|(name, _)| name);
        self.names.get(venue).and_then(|names| names.get(symbol)).or_else(by_name).map(String::as_str)
    }

    /// Venues and symbols are indexed, so they must not be changed through this.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&String, &mut Market)> {
        self.by_name.iter_mut()
    }

    pub fn into_map(self) -> BTreeMap<String, Market> {
        self.by_name
    }
}

impl std::ops::Deref for Markets {
    type Target = BTreeMap<String, Market>;

    fn deref(&self) -> &Self::Target {
        &self.by_name
    }
}

impl FromIterator<(String, Market)> for Markets {
    fn from_iter<I: IntoIterator<Item = (String, Market)>>(markets: I) -> Self {
        let mut all = Self { by_name: BTreeMap::from_iter(markets), names: HashMap::new() };
        for (name, market) in &all.by_name {
            if let Some(symbol) = &market.symbol {
                all.names.entry(market.venue.clone()).or_default().insert(symbol.clone(), name.clone());
            }
        }
        all
    }
}
