//! A proposal is tried out when it is made, and what that gave is kept. It holds for as long as its intents stand still.

use domain::{AccountId, AccountKey, Decimal, Entry, EntryKind, PositionKey, Postings, Record, Ref};
use protocol::operator::{Figure, Measure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Trial {
    /// `None` if it is about several accounts.
    pub account: Option<AccountKey>,
    /// With no `before` or `after`.
    pub changes: Vec<Figure>,
    pub unusual_figures: Vec<String>,
    /// The order of a cancel or amend, with the revision that it had.
    pub target: Option<(Ref, u32)>,
    /// The proposer has confirmed whatever is unusual.
    pub is_confirmed: bool,
}

impl Trial {
    /// The postings are summed over their accounts.
    pub fn of(account: Option<AccountKey>, postings: &Postings) -> Self {
        let mut sums = BTreeMap::<_, Decimal>::new();
        for (balance, change) in &postings.balances {
            *sums.entry((Measure::Balance, &balance.asset)).or_default() += &change.total;
            *sums.entry((Measure::Hold, &balance.asset)).or_default() += &change.held;
        }
        for (position, change) in &postings.positions {
            *sums.entry((Measure::Position, &position.instrument)).or_default() += change;
        }
        let changes =
            sums.into_iter().filter(|(_, change)| !change.is_zero()).map(|((measure, name), change)| {
                Figure { measure, name: name.clone(), change, before: None, after: None }
            });
        Self { account, changes: changes.collect(), ..Self::default() }
    }
}

pub(super) fn adjustment_postings(
    position: &PositionKey,
    quantity: &Decimal,
    balances: &BTreeMap<String, Decimal>,
) -> Postings {
    let mut amounts = balances.clone();
    amounts.retain(|_, amount| !amount.is_zero());
    let mut postings = Postings::default();
    let account = AccountId { key: position.account, tenant: position.tenant };
    postings.add(Entry::new(account, None, EntryKind::Adjustment, amounts));
    postings.positions.insert(position.clone(), quantity.clone());
    postings
}

/// The record with another text for its account, and for its target's. A proposal is kept for ever, so it holds the
/// account's key in place of its name.
pub(super) fn with_account(record: &Record, account: &str) -> Record {
    let target = record.target.as_deref().map(|target| Box::new(with_account(target, account)));
    Record { account: account.into(), target, ..record.clone() }
}
