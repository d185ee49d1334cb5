//! Every balance is the sum of its movements, and every order's totals are the sum of its fills (invariant 14).

use crate::world::World;
use domain::{BalanceKey, Decided, Decimal, Entry, EntryKind, Fill, IntentKey, Kind};
use std::collections::BTreeMap;

/// What all entries so far add up to.
#[derive(Clone, Default)]
pub struct EntrySums {
    balances: BTreeMap<BalanceKey, Decimal>,
    orders: BTreeMap<IntentKey, Figures>,
    trades: BTreeMap<(IntentKey, String), Fill>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Figures {
    quantity: Decimal,
    notional: Decimal,
    fees: BTreeMap<String, Decimal>,
}

impl EntrySums {
    pub fn opening_with(balances: BTreeMap<BalanceKey, Decimal>) -> Self {
        Self { balances, ..Self::default() }
    }

    pub fn add(&mut self, entry: &Entry) {
        let Entry { account, kind, amounts, fees, execution, .. } = entry;
        let movements = amounts.iter().map(|(asset, amount)| (asset, amount.clone()));
        for (asset, amount) in movements.chain(fees.iter().map(|(asset, fee)| (asset, -fee))) {
            let balance = BalanceKey { account: account.key, tenant: account.tenant, asset: asset.clone() };
            *self.balances.entry(balance).or_default() += &amount;
        }

        let execution = execution.as_ref().expect("only orders move money here");
        let order = IntentKey { tenant: account.tenant, reference: execution.order };
        let sums = self.orders.entry(order).or_default();
        sums.quantity += &execution.quantity;
        sums.notional += &execution.notional;
        fees.iter().for_each(|(asset, fee)| *sums.fees.entry(asset.clone()).or_default() += fee);
        sums.fees.retain(|_, fee| !fee.is_zero());

        assert!(*kind != EntryKind::Reversal || !execution.quantity.is_positive(), "invariant 14: {entry:?}");
        if *kind == EntryKind::Trade {
            let (fill_id, price) =
                execution.fill_id.clone().zip(execution.price.clone()).expect("a trade has both");
            let fill = Fill { fill_id: fill_id.clone(), quantity: execution.quantity.clone(), price };
            assert!(
                self.trades.insert((order, fill_id), fill).is_none(),
                "invariant 14: {entry:?} came twice"
            );
        }
    }
}

impl World<'_> {
    pub fn check_entries(&self, decided: &Decided) {
        let sums = &self.db.entries;
        for (balance, booked) in &self.db.balances {
            let moved = sums.balances.get(balance).cloned().unwrap_or_default();
            assert!(
                booked.total == moved,
                "invariant 14: {balance:?} is {}, and moved by {moved}",
                booked.total
            );
        }
        assert!(
            sums.trades == self.db.fills,
            "invariant 14: the trades are not the fills that the history has"
        );

        for order in decided.intents.keys().filter_map(|key| self.db.intents.get(key)) {
            let Some(stated) = order.progress.acknowledgment.as_ref().filter(|_| order.kind == Kind::Place)
            else {
                continue;
            };
            let mut totals = Figures {
                quantity: stated.filled_quantity.clone().unwrap_or_default(),
                notional: stated.filled_notional.clone().unwrap_or_default(),
                fees: stated.fees.clone().unwrap_or_default(),
            };
            if let Some(booked) = order.progress.correction.clone() {
                (totals.notional, totals.fees) = (booked.filled_notional, booked.fees);
            }
            let fills = sums.orders.get(&order.key).cloned().unwrap_or_default();
            assert!(
                fills == totals,
                "invariant 14: {} has {totals:?}, and fills of {fills:?}",
                self.name(order.key)
            );
        }
    }
}
