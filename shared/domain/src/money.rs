//! Holds and balances (invariant 7). What an order does to its account follows from its row alone,
//! so booking a change is posting the difference, and nothing can be booked twice.

use crate::agreed::Compared;
use crate::{AccountKey, Catalog, Contract, Correction, Decimal, Intent, Kind, Settlement, Side, TenantId};
use std::collections::BTreeMap;

/// Names an account's balance in an asset. Its order is the lock order, and that of the balances' index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BalanceKey {
    pub account: AccountKey,
    pub tenant: TenantId,
    pub asset: String,
}

/// Names an account's position in an instrument. Its order is the lock order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PositionKey {
    pub account: AccountKey,
    pub tenant: TenantId,
    pub instrument: String,
}

impl PositionKey {
    /// The same account's balance in `asset`.
    pub fn balance(&self, asset: &str) -> BalanceKey {
        BalanceKey { account: self.account, tenant: self.tenant, asset: asset.into() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Movement {
    pub total: Decimal,
    pub held: Decimal,
}

/// The net effect of one transaction.
#[derive(Clone, Debug, Default)]
pub struct Postings {
    pub balances: BTreeMap<BalanceKey, Movement>,
    pub positions: BTreeMap<PositionKey, Decimal>,
}

/// All that one order has done to its account so far.
#[derive(PartialEq, Eq)]
pub(crate) struct AccountEffect<'a> {
    contract: &'a Contract,
    position: PositionKey,
    side: Side,
    hold: Decimal,
    filled_quantity: Decimal,
    filled_notional: Decimal,
    fees: BTreeMap<String, Decimal>,
}

impl Intent {
    /// `None` for an order that a venue made in a market that the tenant does not have.
    pub fn contract<'a>(&self, catalog: &'a Catalog) -> Option<&'a Contract> {
        catalog.market_of(self.key.tenant, &self.route)?.contract_numbered(self.progress.contract)
    }

    /// The balance that this order's hold is taken from.
    pub fn held_from(&self, catalog: &Catalog) -> Option<BalanceKey> {
        let asset = self.contract(catalog)?.held_asset(self.route.side?)?.into();
        Some(BalanceKey { tenant: self.key.tenant, account: self.route.account_key?, asset })
    }

    /// A buy with no price and no sum, so that no hold can cover it.
    pub fn has_unbounded_cost(&self) -> bool {
        self.route.side == Some(Side::Buy) && self.terms().1.is_none() && self.view().sum().is_none()
    }

    /// The order's quantity and price: the venue's if it has stated them, or else the client's.
    pub fn terms(&self) -> (Option<&Decimal>, Option<&Decimal>) {
        let (quantity, price) = (self.view().quantity(), self.view().price());
        (quantity.stated.or(quantity.agreed), price.stated.or(price.agreed))
    }

    /// The most that the order and its unsettled amends can still cost.
    pub(crate) fn worst_case(&self, catalog: &Catalog) -> Decimal {
        if self.kind != Kind::Place || !(self.state.is_active() || self.is_disputed()) {
            return Decimal::zero();
        }
        let market = catalog.market_of(self.key.tenant, &self.route);
        let (Some(market), Some(contract), Some(side)) = (market, self.contract(catalog), self.route.side)
        else {
            return Decimal::zero();
        };
        let (quantity, notional) = match self.view().sum() {
            Some(sum) => (Decimal::zero(), sum - &self.booked_notional()),
            None => self.most_unfilled(),
        };
        contract.hold(side, quantity, &notional, &market.fee_allowance).max(Decimal::zero())
    }

    /// The largest quantity that can still fill, and its notional at the highest price.
    fn most_unfilled(&self) -> (Decimal, Decimal) {
        let (quantity, price) = (self.at_risk(self.view().quantity()), self.at_risk(self.view().price()));
        // A disputed order may have fills that are not booked, from before an amend lowered its price.
        let price = price.max(self.view().worst_price([]).filter(|_| self.is_disputed()));
        let amends = &self.progress.amends;
        let largest = amends.iter().filter_map(|amend| amend.quantity.as_ref()).chain(quantity).max();
        let highest = amends
            .iter()
            .filter_map(|amend| amend.price.as_ref())
            .chain(price.filter(|price| price.is_positive()))
            .max();

        let mut unfilled = largest.cloned().unwrap_or_default();
        if let Some(filled) = self.progress.acknowledgment.as_ref().and_then(|it| it.filled_quantity.as_ref())
        {
            unfilled -= filled;
        }
        let notional = highest.map(|price| &unfilled * price).unwrap_or_default();
        (unfilled, notional)
    }

    /// The venue's value can lower the hold only if the ledger has compared it and found it explained.
    fn at_risk<'a>(&self, term: Compared<'a>) -> Option<&'a Decimal> {
        if term.is_comparable && !self.is_disputed() { term.stated } else { term.stated.max(term.agreed) }
    }

    fn booked_notional(&self) -> Decimal {
        let stated = || self.progress.acknowledgment.as_ref()?.filled_notional.as_ref();
        let corrected = self.progress.correction.as_ref().map(|it| &it.filled_notional);
        corrected.or_else(stated).cloned().unwrap_or_default()
    }

    pub(crate) fn account_effect<'a>(&self, catalog: &'a Catalog) -> Option<AccountEffect<'a>> {
        let stated = self.progress.acknowledgment.as_ref();
        if self.kind != Kind::Place {
            return None;
        }
        let fees = match &self.progress.correction {
            Some(Correction { fees, .. }) => Some(fees),
            None => stated.and_then(|it| it.fees.as_ref()),
        };
        Some(AccountEffect {
            contract: self.contract(catalog)?,
            position: PositionKey {
                tenant: self.key.tenant,
                account: self.route.account_key?,
                instrument: self.route.instrument.clone()?,
            },
            side: self.route.side?,
            hold: self.hold.clone(),
            filled_quantity: stated.and_then(|it| it.filled_quantity.clone()).unwrap_or_default(),
            filled_notional: self.booked_notional(),
            fees: fees.cloned().unwrap_or_default(),
        })
    }
}

impl Contract {
    /// What must be held for a quantity that may trade, and for its notional before the multiplier.
    pub(crate) fn hold(
        &self,
        side: Side,
        quantity: Decimal,
        notional: &Decimal,
        fee_allowance: &Decimal,
    ) -> Decimal {
        match (self.settlement, side) {
            (Settlement::External, _) => Decimal::zero(),
            (Settlement::Spot, Side::Sell) => quantity,
            (Settlement::Spot, Side::Buy) => {
                let cost = notional * &self.multiplier;
                if fee_allowance.is_zero() { cost } else { &cost + &(&cost * fee_allowance) }
            }
        }
    }
}

impl Postings {
    /// Leaves what is still to post, given that these holds are in the balances already.
    pub(crate) fn deduct_holds(&mut self, posted: BTreeMap<BalanceKey, Decimal>) {
        for (balance, amount) in posted {
            self.balances.entry(balance).or_default().held -= &amount;
        }
    }

    /// Posts the difference between an order's effect before a change and after it.
    pub(crate) fn replace(&mut self, before: Option<AccountEffect>, after: Option<AccountEffect>) {
        if before == after {
            return;
        }
        if let Some(effect) = before {
            self.post(&effect, |sum, amount| *sum -= amount);
        }
        if let Some(effect) = after {
            self.post(&effect, |sum, amount| *sum += amount);
        }
    }

    fn post(&mut self, effect: &AccountEffect, add: fn(&mut Decimal, &Decimal)) {
        let AccountEffect { position, contract, .. } = effect;
        let mut post = |asset: &str, amount: &Decimal, part: fn(&mut Movement) -> &mut Decimal| {
            if !amount.is_zero() {
                add(part(self.balances.entry(position.balance(asset)).or_default()), amount);
            }
        };
        let (bought, received) = match effect.side {
            Side::Buy => (effect.filled_quantity.clone(), -&effect.filled_notional),
            Side::Sell => (-&effect.filled_quantity, effect.filled_notional.clone()),
        };
        if let Some(asset) = contract.held_asset(effect.side) {
            post(asset, &effect.hold, |movement| &mut movement.held);
        }
        if contract.settlement == Settlement::Spot {
            post(&contract.base, &bought, |movement| &mut movement.total);
            post(&contract.quote, &(&received * &contract.multiplier), |movement| &mut movement.total);
        }
        for (asset, fee) in &effect.fees {
            post(asset, &-fee, |movement| &mut movement.total);
        }
        if !bought.is_zero() {
            add(self.positions.entry(position.clone()).or_default(), &bought);
        }
    }

    pub(crate) fn drop_zeros(&mut self) {
        self.balances.retain(|_, movement| *movement != Movement::default());
        self.positions.retain(|_, quantity| !quantity.is_zero());
    }
}
