//! Holds and balances (invariant 7). What an order does to its account follows from its row alone,
//! so booking a change is posting the difference, and nothing can be booked twice.

use crate::agreed::Compared;
use crate::entry::NewFill;
use crate::{
    AccountId, AccountKey, Amounts, Catalog, Contract, Correction, DbState, Decimal, Entry, EntryKind,
    Execution, Intent, Kind, Ref, Settlement, Side, TenantId, Timestamp, Totals,
};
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
pub struct BalanceChange {
    pub total: Decimal,
    pub held: Decimal,
}

/// The net effect of one transaction.
#[derive(Clone, Debug, Default)]
pub struct Postings {
    pub balances: BTreeMap<BalanceKey, BalanceChange>,
    pub positions: BTreeMap<PositionKey, Decimal>,
    /// They account for every change to a total in `balances`.
    pub entries: Vec<Entry>,
}

/// All that one order has done to its account so far.
#[derive(PartialEq, Eq)]
pub(crate) struct AccountEffect<'a> {
    contract: &'a Contract,
    position: PositionKey,
    side: Side,
    hold: Decimal,
    totals: Totals,
}

/// What the entries of one change to an order have in common.
struct Occasion<'a> {
    order: Ref,
    account_name: Option<&'a str>,
    at: Timestamp,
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

    /// The position that this order trades in.
    pub fn position_key(&self) -> Option<PositionKey> {
        let account = self.route.account_key.filter(|_| self.kind == Kind::Place)?;
        Some(PositionKey { tenant: self.key.tenant, account, instrument: self.route.instrument.clone()? })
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

    /// What is booked of the order. Unless it is disputed, these are the venue's figures.
    pub fn totals(&self) -> Totals {
        let stated = self.progress.acknowledgment.as_ref();
        let fees = match &self.progress.correction {
            Some(Correction { fees, .. }) => Some(fees),
            None => stated.and_then(|it| it.fees.as_ref()),
        };
        let charged = fees.into_iter().flatten().filter(|(_, fee)| !fee.is_zero());
        Totals {
            quantity: stated.and_then(|it| it.filled_quantity.clone()).unwrap_or_default(),
            notional: self.booked_notional(),
            fees: charged.map(|(asset, fee)| (asset.clone(), fee.clone())).collect(),
        }
    }

    /// What the order has added to each of its account's balances, less its fees.
    pub fn money_moved(&self, catalog: &Catalog) -> Amounts {
        let Some(effect) = self.account_effect(catalog) else { return Amounts::new() };
        let mut moved = effect.swapped(&effect.totals);
        for (asset, fee) in &effect.totals.fees {
            *moved.entry(asset.clone()).or_default() -= fee;
        }
        moved
    }

    pub(crate) fn account_effect<'a>(&self, catalog: &'a Catalog) -> Option<AccountEffect<'a>> {
        Some(AccountEffect {
            position: self.position_key()?,
            contract: self.contract(catalog)?,
            side: self.route.side?,
            hold: self.hold.clone(),
            totals: self.totals(),
        })
    }
}

impl AccountEffect<'_> {
    fn held(&self) -> Option<(BalanceKey, &Decimal)> {
        let asset = self.contract.held_asset(self.side).filter(|_| !self.hold.is_zero())?;
        Some((self.position.balance(asset), &self.hold))
    }

    fn is_booked_like(&self, other: &Self) -> bool {
        (self.contract, &self.position, self.side) == (other.contract, &other.position, other.side)
    }

    /// The assets that trading so much exchanges, fees aside.
    fn swapped(&self, traded: &Totals) -> Amounts {
        let Self { contract, side, .. } = self;
        let mut amounts = Amounts::new();
        if contract.settlement == Settlement::Spot {
            let cost = &traded.notional * &contract.multiplier;
            *amounts.entry(contract.base.clone()).or_default() += &side.signed(&traded.quantity);
            *amounts.entry(contract.quote.clone()).or_default() -= &side.signed(&cost);
            amounts.retain(|_, amount| !amount.is_zero());
        }
        amounts
    }

    fn entry(&self, kind: EntryKind, row: Totals, occasion: &Occasion, fill: Option<&NewFill>) -> Entry {
        let Self { position, side, .. } = self;
        let fill = fill.filter(|_| kind == EntryKind::Trade);
        let amounts = self.swapped(&row);
        let execution = Execution {
            order: occasion.order,
            instrument: position.instrument.clone(),
            side: *side,
            fill_id: fill.map(|new| new.fill.fill_id.clone()),
            price: fill.map(|new| new.fill.price.clone()).or_else(|| row.average_price()),
            quantity: row.quantity,
            notional: row.notional,
            at: fill.map_or(occasion.at, |new| new.at),
        };
        let account = AccountId { key: position.account, tenant: position.tenant };
        Entry {
            fees: row.fees,
            execution: Some(execution),
            ..Entry::new(account, occasion.account_name, kind, amounts)
        }
    }
}

impl Side {
    /// What trading this much adds to a position.
    pub fn signed(self, quantity: &Decimal) -> Decimal {
        if self == Self::Buy { quantity.clone() } else { -quantity }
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

    /// The only way to change a balance's total (invariant 14).
    pub fn add(&mut self, entry: Entry) {
        let AccountId { key: account, tenant } = entry.account;
        let balance = |asset: &String| BalanceKey { account, tenant, asset: asset.clone() };
        for (asset, amount) in &entry.amounts {
            self.balances.entry(balance(asset)).or_default().total += amount;
        }
        for (asset, fee) in &entry.fees {
            self.balances.entry(balance(asset)).or_default().total -= fee;
        }
        if let Some(Execution { instrument, side, quantity, .. }) = &entry.execution {
            let position = PositionKey { account, tenant, instrument: instrument.clone() };
            *self.positions.entry(position).or_default() += &side.signed(quantity);
        }
        self.entries.push(entry);
    }

    /// Posts the difference between an order's effect before a change and its effect now.
    pub(crate) fn replace(
        &mut self,
        before: Option<AccountEffect>,
        order: &mut Intent,
        fill: Option<&NewFill>,
        db: &DbState,
    ) {
        let after = order.account_effect(&db.catalog);
        if before == after && fill.is_none() {
            return;
        }
        if let Some((balance, hold)) = before.as_ref().and_then(AccountEffect::held) {
            self.balances.entry(balance).or_default().held -= hold;
        }
        if let Some((balance, hold)) = after.as_ref().and_then(AccountEffect::held) {
            self.balances.entry(balance).or_default().held += hold;
        }

        let occasion = Occasion {
            order: order.key.reference,
            account_name: order.route.account.as_deref(),
            at: order.progress.acknowledgment.as_ref().map_or(db.now, |merged| merged.at),
        };
        let mut booked = Totals::default();
        match before {
            Some(before) if after.as_ref().is_some_and(|after| after.is_booked_like(&before)) => {
                booked = before.totals;
            }
            // A record has moved the order to another account, market or side, so all of it is taken back.
            Some(before) if before.totals != booked => {
                let former = Occasion { account_name: None, ..occasion };
                self.add(before.entry(EntryKind::Reversal, booked.minus(&before.totals), &former, None));
                order.progress.unreported = Totals::default();
            }
            _ => {}
        }
        if let Some(after) = after.filter(|after| after.totals != booked || fill.is_some()) {
            let change = after.totals.minus(&booked);
            for (kind, row) in change.into_rows(fill.map(|new| &new.fill), &mut order.progress.unreported) {
                self.add(after.entry(kind, row, &occasion, fill));
            }
        }
    }

    pub(crate) fn drop_zeros(&mut self) {
        self.balances.retain(|_, movement| *movement != BalanceChange::default());
        self.positions.retain(|_, quantity| !quantity.is_zero());
    }
}
