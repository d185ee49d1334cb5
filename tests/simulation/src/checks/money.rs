//! Holds and balances, worked out afresh from the clients' payloads and the venues' records (invariant 7).

use super::reason;
use crate::world::World;
use domain::{
    Action, BalanceChange, BalanceKey, Decided, Decimal, Intent, Kind, Market, OrderType, Settlement, Side,
    State,
};
use std::collections::BTreeMap;

/// What one order has done to its account, apart from fees.
struct Effect {
    hold: Decimal,
    quantity: Decimal,
    notional: Decimal,
}

impl World<'_> {
    fn market_of(&self, intent: &Intent) -> Option<&Market> {
        self.db.tenant(intent.key.tenant).markets.get(intent.route.instrument.as_ref()?)
    }

    /// The worst case over the order and its unsettled amends.
    fn worst_case(&self, order: &Intent) -> Decimal {
        let market = self.market_of(order).expect("a market");
        let with_fees = |cost: &Decimal| cost * &(&Decimal::from(1) + &market.fee_allowance);
        if market.contract.settlement == Settlement::External {
            return Decimal::zero();
        }
        let record = self.witness.acknowledged(order);
        if let Some(sum) = order.order().and_then(|order| order.quote_quantity.as_ref()) {
            return with_fees(&(sum - &record.and_then(|it| it.filled_notional.clone()).unwrap_or_default()));
        }
        let (mut quantity, mut price) = match (record, order.payload.as_ref().map(|it| &it.action)) {
            (Some(record), _) => (record.quantity.as_ref(), record.price.as_ref()),
            (None, Some(Action::Place(asked))) => (asked.quantity.as_ref(), asked.price.as_ref()),
            (None, _) => (None, None),
        };
        for other in self.db.intents.values().filter(|it| it.target_key() == Some(order.key)) {
            let action = other.payload.as_ref().map(|it| &it.action);
            let Some(Action::Amend { quantity: to, price: at, expected_version, .. }) = action else {
                continue;
            };
            // Operators may attest an amend whose effect on the order was lost with a journal.
            let is_ahead_of_record = other.state == State::VenueConfirmedApplied
                && record.is_none_or(|record| record.version <= *expected_version);
            if other.state.is_unsettled() || is_ahead_of_record {
                (quantity, price) = (quantity.max(to.as_ref()), price.max(at.as_ref()));
            }
        }
        let zero = Decimal::zero();
        let filled = record.and_then(|record| record.filled_quantity.as_ref());
        let unfilled = (quantity.unwrap_or(&zero) - filled.unwrap_or(&zero)).max(Decimal::zero());
        if order.route.side == Some(Side::Sell) {
            return unfilled;
        }
        with_fees(&(&(&unfilled * price.unwrap_or(&zero)) * &market.contract.multiplier))
    }

    /// What the venue's true record says. For a disputed order it is what the ledger booked, which must leave
    /// the account no better off.
    fn effect_of(&self, intent: &Intent) -> Effect {
        let name = || self.name(intent.key);
        let figure = |value: Option<&Option<Decimal>>| value.cloned().flatten().unwrap_or_default();
        let record = self.witness.acknowledged(intent);
        let may_trade = intent.kind == Kind::Place && intent.state.is_active();
        let mut truth = Effect {
            hold: if may_trade { self.worst_case(intent) } else { Decimal::zero() },
            quantity: figure(record.map(|it| &it.filled_quantity)),
            notional: figure(record.map(|it| &it.filled_notional)),
        };
        // A venue's price for a stop order means little, so only an amend's own verdict lowers its hold.
        if may_trade && intent.order().is_some_and(|order| order.order_type == OrderType::Stop) {
            truth.hold = truth.hold.max(intent.hold.clone());
        }
        if !intent.is_disputed() {
            assert!(
                intent.hold == truth.hold,
                "invariant 7: {} holds {}, not {}",
                name(),
                intent.hold,
                truth.hold
            );
            return truth;
        }

        assert!(self.witness.may_dispute(intent.key), "{} is disputed without cause", name());
        let merged = intent.progress.acknowledgment.as_ref();
        let corrected = intent.progress.correction.as_ref().map(|it| it.filled_notional.clone());
        let booked = Effect {
            hold: intent.hold.clone(),
            quantity: figure(merged.map(|it| &it.filled_quantity)),
            notional: corrected.unwrap_or_else(|| figure(merged.map(|it| &it.filled_notional))),
        };
        // Nothing bounds an overfill, a buy with no price, or the fills that a bust took back.
        let is_buy = intent.route.side == Some(Side::Buy);
        let is_unpriced =
            is_buy && intent.order().is_none_or(|order| order.price.is_none() && order.quantity.is_some());
        let contract = &self.market_of(intent).expect("a market").contract;
        let is_spot = contract.settlement == Settlement::Spot;
        if is_spot && !(self.witness.is_overfilled(intent.key) || is_unpriced || self.witness.has_busts) {
            let spent =
                |it: &Effect| if is_buy { &it.notional * &contract.multiplier } else { it.quantity.clone() };
            let gained = |it: &Effect| if is_buy { it.quantity.clone() } else { it.notional.clone() };
            assert!(gained(&booked) <= gained(&truth), "invariant 7: {} gained too much", name());
            assert!(
                &spent(&booked) + &booked.hold >= spent(&truth),
                "invariant 7: {} freed what it spent",
                name()
            );
        }
        booked
    }

    /// Each balance is its funding plus what the venue's records say, as far as the ledger has recorded them.
    pub(super) fn check_money(&self) {
        let mut expected = BTreeMap::new();
        for (BalanceKey { tenant, account, asset }, funding) in &self.witness.fundings {
            expected.insert(
                (*tenant, *account, asset.as_str()),
                BalanceChange { total: funding.clone(), held: Decimal::zero() },
            );
        }
        for intent in self.db.intents.values() {
            let (Some(Market { contract, .. }), Some(account)) =
                (self.market_of(intent), intent.route.account_key)
            else {
                continue;
            };
            let Effect { hold, quantity, notional } = self.effect_of(intent);
            let (base, quote) = (contract.base.as_str(), contract.quote.as_str());
            let (quantity, notional) = match contract.settlement {
                Settlement::Spot => (quantity, &notional * &contract.multiplier),
                Settlement::External => Default::default(),
            };
            let balance = |asset| (intent.key.tenant, account, asset);
            let is_buy = intent.route.side == Some(Side::Buy);
            let ((gained, received), (spent, paid)) = if is_buy {
                ((base, quantity), (quote, notional))
            } else {
                ((quote, notional), (base, quantity))
            };
            for (asset, total, held) in [(gained, received, Decimal::zero()), (spent, -&paid, hold)] {
                if !total.is_zero() || !held.is_zero() {
                    let movement = expected.entry(balance(asset)).or_default();
                    movement.total += &total;
                    movement.held += &held;
                }
            }
            // A venue may leave fees out, so the right ones are known only once every version has come.
            for (asset, fee) in intent.progress.acknowledgment.iter().flat_map(|it| &it.fees).flatten() {
                expected.entry(balance(asset)).or_default().total -= fee;
            }
        }
        assert!(expected.len() <= self.db.balances.len(), "invariant 7: a balance is missing");
        for (balance, booked) in &self.db.balances {
            let expected = expected.get(&(balance.tenant, balance.account, balance.asset.as_str()));
            assert!(Some(booked) == expected, "invariant 7: {balance:?} is {booked:?}, not {expected:?}");
        }
    }

    /// Before the write: an admission overdraws nothing, and a lone order that has its funds gets them.
    pub fn check_funds(&self, decided: &Decided) {
        let available = |balance: &BalanceKey| self.db.balances.get(balance).map(|it| &it.total - &it.held);
        let mut holds = self.db.pre_holds.clone();
        for (balance, movement) in &decided.postings.balances {
            *holds.entry(balance.clone()).or_default() += &movement.held;
        }
        for (balance, held) in &holds {
            let is_checked = held.is_positive() && self.db.tenant(balance.tenant).enforce_funds;
            assert!(
                !is_checked || Some(held) <= available(balance).as_ref(),
                "invariant 7: {balance:?} is overdrawn"
            );
        }
        if let [entry] = Vec::from_iter(decided.intents.values())[..]
            && entry.is_new
            && reason(&entry.intent) == Some("insufficient_funds")
        {
            let funds = entry
                .intent
                .held_from(&self.db.state(self.now).catalog)
                .and_then(|balance| available(&balance));
            assert!(
                Some(self.worst_case(&entry.intent)) > funds,
                "{} had its funds",
                self.name(entry.intent.key)
            );
        }
    }
}
