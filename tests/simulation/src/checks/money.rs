//! Holds and balances, worked out afresh from the clients' payloads and the venues' records (invariant 7).

use super::reason;
use crate::world::World;
use domain::{Action, Decided, Decimal, Holding, Intent, Kind, Movement, Side};
use std::collections::BTreeMap;

/// The base asset and the quote asset.
fn assets(order: &Intent) -> Option<(&str, &str)> {
    order.route.instrument.as_ref()?.split_once('-')
}

impl World<'_> {
    /// The worst case over the order and its unsettled amends.
    fn worst_case(&self, order: &Intent) -> Decimal {
        let record = self.witness.acknowledged(order);
        let (mut quantity, mut price) = match (record, order.payload.as_ref().map(|it| &it.action)) {
            (Some(record), _) => (record.quantity.as_ref(), record.price.as_ref()),
            (None, Some(Action::Place(asked))) => (Some(&asked.quantity), asked.price.as_ref()),
            (None, _) => (None, None),
        };
        for other in self
            .db
            .intents
            .values()
            .filter(|it| it.state.is_unsettled() && it.target_key() == Some(order.key))
        {
            if let Some(Action::Amend { quantity: to, price: at, .. }) =
                other.payload.as_ref().map(|it| &it.action)
            {
                (quantity, price) = (quantity.max(to.as_ref()), price.max(at.as_ref()));
            }
        }
        let zero = Decimal::zero();
        let filled = record.and_then(|record| record.filled_quantity.as_ref());
        let unfilled = (quantity.unwrap_or(&zero) - filled.unwrap_or(&zero)).max(Decimal::zero());
        if order.route.side == Some(Side::Sell) {
            return unfilled;
        }
        let market =
            &self.db.tenant(order.key.tenant).markets[order.route.instrument.as_ref().expect("a market")];
        &(&unfilled * price.unwrap_or(&zero)) * &(&Decimal::from(1) + &market.fee_allowance)
    }

    /// Each balance is its funding plus what the venue's records say, as far as the ledger has heard.
    pub(super) fn check_money(&self) {
        let mut expected = BTreeMap::new();
        for (Holding { tenant, account, of }, funding) in &self.witness.fundings {
            expected.insert(
                (*tenant, *account, of.as_str()),
                Movement { total: funding.clone(), held: Decimal::zero() },
            );
        }
        for intent in self.db.intents.values() {
            let may_trade = intent.kind == Kind::Place && intent.state.is_active();
            let hold = if may_trade { self.worst_case(intent) } else { Decimal::zero() };
            assert!(
                intent.hold == hold,
                "invariant 7: {} holds {}, not {hold}",
                self.name(intent.key),
                intent.hold
            );

            let (Some((base, quote)), Some(account)) = (assets(intent), intent.route.account_key) else {
                continue;
            };
            let balance = |asset| (intent.key.tenant, account, asset);
            let (gained, spent) =
                if intent.route.side == Some(Side::Buy) { (base, quote) } else { (quote, base) };
            if may_trade {
                expected.entry(balance(spent)).or_default().held += &hold;
            }
            let Some(record) = self.witness.acknowledged(intent).filter(|it| it.last_fill.is_some()) else {
                continue;
            };
            let traded =
                |asset| if asset == base { &record.filled_quantity } else { &record.filled_notional };
            expected.entry(balance(gained)).or_default().total += traded(gained).as_ref().expect("an amount");
            expected.entry(balance(spent)).or_default().total -= traded(spent).as_ref().expect("an amount");
            for (asset, fee) in record.fees.iter().flatten() {
                expected.entry(balance(asset)).or_default().total -= fee;
            }
        }
        assert_eq!(self.db.balances.len(), expected.len(), "invariant 7: a balance that nothing explains");
        for (holding, booked) in &self.db.balances {
            let expected = expected.get(&(holding.tenant, holding.account, holding.of.as_str()));
            assert!(Some(booked) == expected, "invariant 7: {holding:?} is {booked:?}, not {expected:?}");
        }
    }

    /// Before the write: an admission overdraws nothing, and a lone order that has its funds gets them.
    pub fn check_funds(&self, decided: &Decided) {
        let available = |holding: &Holding| self.db.balances.get(holding).map(|it| &it.total - &it.held);
        for (holding, Movement { held, .. }) in &decided.postings.balances {
            let is_checked = held.is_positive() && self.db.tenant(holding.tenant).enforce_funds;
            assert!(
                !is_checked || Some(held) <= available(holding).as_ref(),
                "invariant 7: {holding:?} is overdrawn"
            );
        }
        if let [entry] = Vec::from_iter(decided.intents.values())[..]
            && entry.is_new
            && reason(&entry.intent) == Some("insufficient_funds")
        {
            let funds = entry.intent.held_from().and_then(|holding| available(&holding));
            assert!(
                Some(self.worst_case(&entry.intent)) > funds,
                "{} had its funds",
                self.name(entry.intent.key)
            );
        }
    }
}
