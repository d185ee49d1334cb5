//! Holds and balances (invariant 7). What an order does to its account follows from its row alone,
//! so booking a change is posting the difference, and nothing can be booked twice.

use crate::agreed::Compared;
use crate::{AccountKey, Correction, Decimal, Intent, Kind, Side, TenantId, assets_of};
use std::collections::BTreeMap;

/// An account's balance in an asset, or its position in an instrument. Its order is the lock order,
/// and that of the balances' index.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Holding {
    pub account: AccountKey,
    pub tenant: TenantId,
    pub of: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Movement {
    pub total: Decimal,
    pub held: Decimal,
}

/// The net effect of one transaction.
#[derive(Debug, Default)]
pub struct Postings {
    pub balances: BTreeMap<Holding, Movement>,
    pub positions: BTreeMap<Holding, Decimal>,
}

/// All that one order has done to its account so far.
#[derive(PartialEq, Eq)]
pub(crate) struct Stake {
    market: Holding,
    side: Side,
    hold: Decimal,
    filled_quantity: Decimal,
    filled_notional: Decimal,
    fees: BTreeMap<String, Decimal>,
}

impl Intent {
    /// The balance that this order's hold is taken from.
    pub fn held_from(&self) -> Option<Holding> {
        let (base, quote) = assets_of(self.route.instrument.as_ref()?)?;
        let asset = if self.route.side? == Side::Buy { quote } else { base };
        Some(Holding { tenant: self.key.tenant, account: self.route.account_key?, of: asset.into() })
    }

    /// The order's quantity and price: the venue's if it has stated them, or else the client's.
    pub fn terms(&self) -> (Option<&Decimal>, Option<&Decimal>) {
        let (quantity, price) = (self.view().quantity(), self.view().price());
        (quantity.stated.or(quantity.agreed), price.stated.or(price.agreed))
    }

    /// The most that the order and its unsettled amends can still cost.
    pub(crate) fn worst_case(&self, fee_allowance: Option<&Decimal>) -> Decimal {
        if self.kind != Kind::Place || !(self.state.is_active() || self.is_disputed()) {
            return Decimal::zero();
        }
        let (quantity, price) = (self.at_risk(self.view().quantity()), self.at_risk(self.view().price()));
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
        match self.route.side {
            Some(side) if !unfilled.is_negative() => hold_for(side, unfilled, highest, fee_allowance),
            _ => Decimal::zero(),
        }
    }

    /// The venue's value can lower the hold only if the ledger has compared it and found it explained.
    fn at_risk<'a>(&self, term: Compared<'a>) -> Option<&'a Decimal> {
        if term.is_comparable && !self.is_disputed() { term.stated } else { term.stated.max(term.agreed) }
    }

    pub(crate) fn stake(&self) -> Option<Stake> {
        let stated = self.progress.acknowledgment.as_ref();
        if self.kind != Kind::Place {
            return None;
        }
        let (filled_notional, fees) = match &self.progress.correction {
            Some(Correction { filled_notional, fees }) => (Some(filled_notional), Some(fees)),
            None => {
                (stated.and_then(|it| it.filled_notional.as_ref()), stated.and_then(|it| it.fees.as_ref()))
            }
        };
        Some(Stake {
            market: Holding {
                tenant: self.key.tenant,
                account: self.route.account_key?,
                of: self.route.instrument.clone()?,
            },
            side: self.route.side?,
            hold: self.hold.clone(),
            filled_quantity: stated.and_then(|it| it.filled_quantity.clone()).unwrap_or_default(),
            filled_notional: filled_notional.cloned().unwrap_or_default(),
            fees: fees.cloned().unwrap_or_default(),
        })
    }
}

pub(crate) fn hold_for(
    side: Side,
    quantity: Decimal,
    price: Option<&Decimal>,
    fee_allowance: Option<&Decimal>,
) -> Decimal {
    match (side, price) {
        (Side::Sell, _) => quantity,
        (Side::Buy, Some(price)) => {
            let cost = &quantity * price;
            fee_allowance.filter(|rate| !rate.is_zero()).map(|rate| &cost + &(&cost * rate)).unwrap_or(cost)
        }
        (Side::Buy, None) => Decimal::zero(),
    }
}

impl Postings {
    /// Leaves what is still to post, given that these holds are in the balances already.
    pub fn deduct_holds(&mut self, posted: BTreeMap<Holding, Decimal>) {
        for (balance, amount) in posted {
            self.balances.entry(balance).or_default().held -= &amount;
        }
        self.drop_zeros();
    }

    pub(crate) fn replace(&mut self, before: Option<Stake>, after: Option<Stake>) {
        if before != after {
            before.inspect(|stake| self.post(stake, |sum, amount| *sum -= amount));
            after.inspect(|stake| self.post(stake, |sum, amount| *sum += amount));
        }
    }

    fn post(&mut self, stake: &Stake, add: fn(&mut Decimal, &Decimal)) {
        let Some((base, quote)) = assets_of(&stake.market.of) else { return };
        let Holding { tenant, account, .. } = stake.market;
        let mut post = |asset: &str, amount: &Decimal, part: fn(&mut Movement) -> &mut Decimal| {
            if !amount.is_zero() {
                add(
                    part(self.balances.entry(Holding { tenant, account, of: asset.into() }).or_default()),
                    amount,
                );
            }
        };
        let (bought, received, held_asset) = match stake.side {
            Side::Buy => (stake.filled_quantity.clone(), -&stake.filled_notional, quote),
            Side::Sell => (-&stake.filled_quantity, stake.filled_notional.clone(), base),
        };
        post(held_asset, &stake.hold, |movement| &mut movement.held);
        post(base, &bought, |movement| &mut movement.total);
        post(quote, &received, |movement| &mut movement.total);
        for (asset, fee) in &stake.fees {
            post(asset, &-fee, |movement| &mut movement.total);
        }
        if !bought.is_zero() {
            add(self.positions.entry(stake.market.clone()).or_default(), &bought);
        }
    }

    pub(crate) fn drop_zeros(&mut self) {
        self.balances.retain(|_, movement| *movement != Movement::default());
        self.positions.retain(|_, quantity| !quantity.is_zero());
    }
}
