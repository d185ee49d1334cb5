//! Which rows each kind of decision locks, and in what order: intents by key, then accounts' usage, then
//! balances by key. A target that only a loaded row names is locked out of turn, and the store retries after the rare deadlock from that.

use super::{Coverage, Decider, LockedIntent, ReferencePrice, Reply, Request, Signal, Usage};
use crate::{AccountId, BalanceKey, Decimal, Fill, Intent, IntentKey, Record, TenantId};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// A stored intent.
pub enum Row {
    Readable(Box<Intent>),
    /// A later release wrote it, or it is corrupt.
    Unreadable(IntentKey),
}

/// The orders that a `cancel_all` covers and that can still trade.
pub struct Covered {
    pub any: bool,
    /// Some of those that it has not marked yet.
    pub unmarked: Vec<IntentKey>,
}

/// The tables as one transaction sees them. PostgreSQL has them in production, and the simulation in memory.
pub trait Tables {
    type Error;

    /// The most orders that one transaction marks for `cancel_all`s.
    const COVERED_AT_ONCE: usize;

    /// Locks the intents that exist, in the order given.
    fn lock_intents(
        &mut self,
        keys: &[IntentKey],
    ) -> impl Future<Output = Result<Vec<Row>, Self::Error>> + Send;

    /// Those of these fills, named by order and fill id, that are stored.
    fn fills(
        &mut self,
        fills: &[(IntentKey, &str)],
    ) -> impl Future<Output = Result<Vec<(IntentKey, Fill)>, Self::Error>> + Send;

    /// Every stored fill of these orders.
    fn all_fills(
        &mut self,
        orders: &[IntentKey],
    ) -> impl Future<Output = Result<Vec<(IntentKey, Fill)>, Self::Error>> + Send;

    fn covered(
        &mut self,
        coverage: &Coverage,
        limit: usize,
    ) -> impl Future<Output = Result<Covered, Self::Error>> + Send;

    /// Those of these markets that have one, however old.
    fn reference_prices(
        &mut self,
        markets: &BTreeSet<(TenantId, &str)>,
    ) -> impl Future<Output = Result<Vec<(TenantId, String, ReferencePrice)>, Self::Error>> + Send;

    /// Locks each account's usage by adding to it, and returns the sums. A sum with an unknown number of open orders
    /// is unknown, and a `rate_used_until` that lies before `now` counts as `now`.
    fn add_usage(
        &mut self,
        amounts: &BTreeMap<AccountId, Usage>,
        now: i64,
    ) -> impl Future<Output = Result<Vec<(AccountId, Usage)>, Self::Error>> + Send;

    fn count_open_orders(
        &mut self,
        accounts: &[AccountId],
    ) -> impl Future<Output = Result<Vec<(AccountId, u32)>, Self::Error>> + Send;

    /// Locks the balances that exist by adding these amounts to what they hold, and returns what was available in
    /// each before that.
    fn pre_hold(
        &mut self,
        amounts: &BTreeMap<BalanceKey, Decimal>,
    ) -> impl Future<Output = Result<Vec<(BalanceKey, Decimal)>, Self::Error>> + Send;
}

impl Decider {
    /// Answers clients' requests, each alone and in order.
    pub async fn answer_all<T: Tables>(
        &mut self,
        tables: &mut T,
        requests: &[Request],
    ) -> Result<Vec<Reply>, T::Error> {
        self.lock(tables, requests.iter().flat_map(Request::keys).collect()).await?;
        self.lock(tables, requests.iter().filter_map(|request| self.retry_to_abandon(request)).collect())
            .await?;
        let coverage = requests.iter().filter_map(|request| self.coverage_needed(request)).collect();
        self.lock_covered(tables, coverage).await?;
        let markets =
            BTreeSet::from_iter(requests.iter().filter_map(|request| self.reference_needed(request)));
        if !markets.is_empty() {
            for (tenant, instrument, reference) in tables.reference_prices(&markets).await? {
                self.load_reference_price(tenant, instrument, reference);
            }
        }
        self.lock_usage(tables, requests).await?;
        if !self.assumes_funds {
            self.lock_balances(tables, requests).await?;
        }
        Ok(self.answer_in_order(requests))
    }

    pub async fn apply_all<T: Tables>(
        &mut self,
        tables: &mut T,
        signals: &[(IntentKey, Signal)],
    ) -> Result<(), T::Error> {
        let mut keys = Vec::from_iter(signals.iter().map(|(key, _)| *key));
        let mut records = Vec::new();
        for (key, signal) in signals {
            let Signal::Evidence(evidence) = signal else { continue };
            records.extend(evidence.records(*key));
        }
        keys.extend(records.iter().map(|(key, _)| *key));
        self.lock(tables, keys).await?;

        // Waiting for a lock does not renew a statement's snapshot, so the fills are read in a later statement.
        records
            .retain(|(order, _)| self.intent(*order).is_some_and(|it| it.progress.acknowledgment.is_some()));
        let named =
            records.iter().filter_map(|(order, it)| Some((*order, it.last_fill.as_ref()?.fill_id.as_str())));
        let (named, mut stored) = (Vec::from_iter(named), Vec::new());
        if !named.is_empty() {
            stored = tables.fills(&named).await?;
        }
        let reversed = self.orders_losing_a_trade(&records);
        if !reversed.is_empty() {
            stored.extend(tables.all_fills(&reversed).await?);
        }
        stored.into_iter().for_each(|(order, fill)| self.load_fill(order, fill));
        for (key, signal) in signals {
            self.apply(*key, signal);
        }
        Ok(())
    }

    /// Those with a record whose fill, or lack of one, does not fit on top of the highest version before it.
    fn orders_losing_a_trade(&self, records: &[(IntentKey, &Record)]) -> Vec<IntentKey> {
        let (mut highest, mut orders) = (HashMap::new(), BTreeSet::new());
        for (order, record) in records {
            let Some(merged) = &self.loaded(*order).progress.acknowledgment else { continue };
            let (version, filled) =
                highest.entry(*order).or_insert((merged.version, &merged.filled_quantity));
            if record.version > *version {
                let added = record.last_fill.as_ref().map(|fill| fill.quantity.clone()).unwrap_or_default();
                let both = record.filled_quantity.as_ref().zip(filled.as_ref());
                orders.extend(both.is_some_and(|(now, before)| *now < before + &added).then_some(*order));
                (*version, *filled) = (record.version, &record.filled_quantity);
            }
        }
        orders.into_iter().collect()
    }

    /// Follows up those of these intents that are still due, in the order of their arrival.
    pub async fn sweep<T: Tables>(&mut self, tables: &mut T, keys: Vec<IntentKey>) -> Result<(), T::Error> {
        self.lock(tables, keys.clone()).await?;
        let is_due = |intent: &Intent| intent.due_at.is_some_and(|due_at| due_at <= self.db.now);
        let mut due = keys;
        due.retain(|key| self.intent(*key).map_or(self.unreadable.contains(key), is_due));
        due.sort_unstable_by_key(|key| (self.intent(*key).map(|intent| intent.seq), *key));
        due.dedup();

        self.lock_covered(tables, due.iter().filter_map(|key| self.intent(*key)?.coverage()).collect())
            .await?;
        for key in due {
            self.apply(key, &Signal::Due);
        }
        Ok(())
    }

    /// Locks these intents and, since a cancel or amend may change its order, their targets. A cancel may also
    /// stop its order's amends.
    pub async fn lock<T: Tables>(&mut self, tables: &mut T, keys: Vec<IntentKey>) -> Result<(), T::Error> {
        if keys.is_empty() {
            return Ok(());
        }
        self.lock_missing(tables, keys).await?;
        self.lock_missing(tables, self.intents().filter_map(Intent::target_key).collect()).await?;
        self.lock_missing(tables, self.intents().flat_map(Intent::pending_amends).collect()).await
    }

    async fn lock_missing<T: Tables>(
        &mut self,
        tables: &mut T,
        mut keys: Vec<IntentKey>,
    ) -> Result<(), T::Error> {
        keys.retain(|key| self.intent(*key).is_none());
        keys.sort_unstable();
        keys.dedup();
        if !keys.is_empty() {
            for row in tables.lock_intents(&keys).await? {
                self.load(row);
            }
        }
        Ok(())
    }

    /// Locks the orders that each `cancel_all` has yet to mark, and finds out whether any order is left.
    async fn lock_covered<T: Tables>(
        &mut self,
        tables: &mut T,
        coverage: Vec<Coverage>,
    ) -> Result<(), T::Error> {
        let mut unmarked = Vec::new();
        for coverage in coverage {
            let room = T::COVERED_AT_ONCE.saturating_sub(unmarked.len()).max(1);
            let covered = tables.covered(&coverage, room).await?;
            if covered.any {
                self.unfinished.insert(coverage.cancel_all);
            }
            unmarked.extend(covered.unmarked);
        }
        self.lock(tables, unmarked).await
    }

    /// Locking a balance takes an update anyway, so that update adds the holds that the requests will need if all of
    /// them are admitted. Usually they are, and the balance is then not written a second time. The guess decides
    /// nothing: `close` takes it back, and posts the true holds.
    async fn lock_balances<T: Tables>(
        &mut self,
        tables: &mut T,
        requests: &[Request],
    ) -> Result<(), T::Error> {
        let mut amounts = BTreeMap::<_, Decimal>::new();
        for (balance, amount) in requests.iter().filter_map(|request| self.funds_needed(request)) {
            if !self.is_locked(Some(balance.account)) {
                *amounts.entry(balance).or_default() += &amount;
            }
        }
        if !amounts.is_empty() {
            for (balance, available) in tables.pre_hold(&amounts).await? {
                self.pre_holds.extend(amounts.remove_entry(&balance));
                self.load_available(balance, available);
            }
        }
        Ok(())
    }

    /// An intent that was looked for and is not loaded counts as unseen.
    pub fn load(&mut self, row: Row) {
        match row {
            Row::Readable(intent) => {
                let stored_due_at = intent.due_at;
                let entry = LockedIntent {
                    intent: *intent,
                    is_new: false,
                    is_changed: false,
                    is_rebound: false,
                    stored_due_at,
                };
                self.decided.intents.entry(entry.intent.key).or_insert(Box::new(entry));
            }
            Row::Unreadable(key) => {
                self.unreadable.insert(key);
            }
        }
    }

    pub fn load_available(&mut self, balance: BalanceKey, available: Decimal) {
        self.available.insert(balance, available);
    }

    pub fn load_fill(&mut self, order: IntentKey, fill: Fill) {
        self.fills.entry(order).or_default().insert(fill.fill_id.clone(), fill);
    }

    /// Whether this intent's row or its target's cannot be read. A decision would take that row for unseen.
    pub(super) fn needs_unreadable_row(&self, key: IntentKey) -> bool {
        !self.unreadable.is_empty()
            && (self.unreadable.contains(&key)
                || self
                    .intent(key)
                    .and_then(Intent::target_key)
                    .is_some_and(|target| self.unreadable.contains(&target)))
    }
}
