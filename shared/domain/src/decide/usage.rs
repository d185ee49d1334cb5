//! An account's limits on its open orders and on its rate. Each account's usage is one row, which an admission
//! locks, so both limits are exact over any number of intakes.

use super::checks::{Refused, require};
use super::{Decider, Request, Tables};
use crate::{AccountId, Action, Intent, Kind, Refusal, Tenant};
use std::collections::BTreeMap;

const SECOND: i64 = 1_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// At least as many as the account has. Recording a fill or a cancel does not touch this row, so the number
    /// only grows, and the orders are counted afresh when it would pass the limit. `None` if it is not known.
    pub open_orders: Option<u32>,
    /// Each order moves this time on by its share of a second, and it may be at most a second ahead of the clock.
    /// It is in nanoseconds since 1970.
    pub rate_used_until: i64,
}

pub(super) struct LockedUsage {
    stored: Usage,
    present: Usage,
}

impl Tenant {
    fn rate_share(&self) -> i64 {
        self.orders_per_second_per_account.map_or(0, |rate| SECOND / i64::from(rate))
    }
}

impl Intent {
    /// The account among whose open orders it counts.
    pub(super) fn open_for(&self) -> Option<AccountId> {
        self.account().filter(|_| self.kind == Kind::Place && self.state.is_active())
    }
}

impl Decider {
    /// As with balances, the update that locks a row adds what the requests will use if all of them are admitted,
    /// so it is seldom written twice.
    pub(super) async fn lock_usage<T: Tables>(
        &mut self,
        tables: &mut T,
        requests: &[Request],
    ) -> Result<(), T::Error> {
        let mut guesses = BTreeMap::<_, Usage>::new();
        for request in requests {
            let Some((tenant, account)) = self.usage_needed(request) else { continue };
            let is_order = matches!(request.action(), Some(Action::Place(_)));
            let guess = guesses.entry(account).or_default();
            guess.open_orders =
                tenant.max_open_orders.map(|_| guess.open_orders.unwrap_or(0) + u32::from(is_order));
            guess.rate_used_until += tenant.rate_share();
        }
        if guesses.is_empty() {
            return Ok(());
        }

        let mut to_count = Vec::new();
        for (account, stored) in tables.add_usage(&guesses, self.now_in_nanoseconds()).await? {
            let guess = guesses[&account];
            let present = Usage {
                open_orders: stored.open_orders.zip(guess.open_orders).map(|(sum, added)| sum - added),
                rate_used_until: stored.rate_used_until - guess.rate_used_until,
            };
            if self
                .max_open_orders(account)
                .is_some_and(|most| stored.open_orders.is_none_or(|sum| sum > most))
            {
                to_count.push(account);
            }
            self.usage.insert(account, LockedUsage { stored, present });
        }
        // Waiting for a lock does not renew a statement's snapshot, so the orders are counted in a later statement.
        if !to_count.is_empty() {
            for (account, count) in tables.count_open_orders(&to_count).await? {
                self.usage.entry(account).and_modify(|usage| usage.present.open_orders = Some(count));
            }
        }
        Ok(())
    }

    fn usage_needed(&self, request: &Request) -> Option<(&Tenant, AccountId)> {
        let has_limit = |it: &&Tenant| it.max_open_orders.or(it.orders_per_second_per_account).is_some();
        let tenant = self.tenant_of(request).filter(has_limit)?;
        if request.reduces_risk() || self.intent(request.key).is_some() {
            return None;
        }
        // An amend's target that is not loaded may be an order earlier in this batch, which needs the same row.
        let key = request
            .account_key
            .or(request.scope)
            .or_else(|| self.intent(request.target?)?.route.account_key)?;
        Some((tenant, AccountId { key, tenant: tenant.id }))
    }

    fn max_open_orders(&self, account: AccountId) -> Option<u32> {
        self.db.catalog.tenant(account.tenant)?.max_open_orders
    }

    fn now_in_nanoseconds(&self) -> i64 {
        self.db.now.timestamp_micros() * 1_000
    }

    /// Counts an order or amend against its account's rate. False if that is used up.
    pub(super) fn use_rate(&mut self, intent: &Intent) -> bool {
        let (share, latest) = (self.tenant(intent.key).rate_share(), self.now_in_nanoseconds() + SECOND);
        let is_limited = share > 0 && matches!(intent.kind, Kind::Place | Kind::Amend);
        let usage = intent.account().filter(|_| is_limited).and_then(|account| self.usage.get_mut(&account));
        usage.is_none_or(|LockedUsage { present, .. }| {
            let is_allowed = present.rate_used_until + share <= latest;
            present.rate_used_until += if is_allowed { share } else { 0 };
            is_allowed
        })
    }

    pub(super) fn check_open_orders(&self, order: &Intent) -> Result<(), Refused> {
        let Some(most) = self.tenant(order.key).max_open_orders else { return Ok(()) };
        let open = order.account().and_then(|account| self.usage.get(&account)?.present.open_orders);
        require(open.is_none_or(|open| open < most), Refusal::TooManyOpenOrders, || {
            format!("The account has reached its limit of {most} open orders.")
        })
    }

    /// An order counted for `before`, and now counts for `after`.
    pub(super) fn move_open_order(&mut self, before: Option<AccountId>, after: Option<AccountId>) {
        if before == after {
            return;
        }
        if let Some(usage) = before.and_then(|account| self.usage.get_mut(&account)) {
            usage.present.open_orders = usage.present.open_orders.map(|open| open.saturating_sub(1));
        }
        let Some(account) = after else { return };
        if let Some(usage) = self.usage.get_mut(&account) {
            usage.present.open_orders = usage.present.open_orders.map(|open| open + 1);
        } else if self.max_open_orders(account).is_some() {
            self.decided.accounts_to_recount.insert(account);
        }
    }

    /// The rows that must be written again, because the guess was wrong.
    pub(super) fn corrected_usage(&self) -> BTreeMap<AccountId, Usage> {
        let wrong = self.usage.iter().filter(|(_, usage)| usage.present != usage.stored);
        wrong.map(|(account, usage)| (*account, usage.present)).collect()
    }
}
