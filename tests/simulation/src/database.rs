//! The store's tables in memory. A decision gets only the rows that it locks, so one that needs any other goes
//! wrong here as it would in production.

use crate::checks::EntrySums;
use crate::setup::START;
use chrono::{DurationRound, TimeDelta};
use domain::{
    AccountId, Actor, AttestationRefusal, BalanceChange, BalanceKey, Catalog, Coverage, Covered, DbState,
    Decided, Decider, Decimal, Fill, Incident, Intent, IntentId, IntentKey, Kind, Namespace, NotCancelable,
    Obstacles, PositionKey, Proof, ReferencePrice, Reply, Request, Route, Row, Signal, State, Tables, Tag,
    Tenant, TenantId, Timestamp, Usage, Venue,
};
use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

const TIMER_GRAIN: TimeDelta = TimeDelta::milliseconds(20);

#[derive(Clone)]
pub struct Database {
    pub tenants: Vec<Tenant>,
    pub venues: Vec<Venue>,
    catalog: Arc<Catalog>,
    pub boot: Timestamp,
    pub intact: bool,
    /// How far the feed of each venue's present journal is recorded.
    pub feeds: Vec<usize>,
    pub intents: BTreeMap<IntentKey, Intent>,
    pub fills: BTreeMap<(IntentKey, String), Fill>,
    pub balances: BTreeMap<BalanceKey, BalanceChange>,
    /// What the open transaction has added to `held` in locking balances.
    pub pre_holds: BTreeMap<BalanceKey, Decimal>,
    pub entries: EntrySums,
    pub positions: BTreeMap<PositionKey, Decimal>,
    pub reference_prices: BTreeMap<(TenantId, String), ReferencePrice>,
    usage: BTreeMap<AccountId, Usage>,
    pub incidents: Vec<Incident>,
    pub timers: BTreeSet<(Timestamp, IntentKey)>,
    steps: BTreeSet<(IntentKey, u32)>,
    next_block: i64,
}

impl Database {
    pub fn new(tenants: Vec<Tenant>, venues: Vec<Venue>, fundings: BTreeMap<BalanceKey, Decimal>) -> Self {
        let funded = |(key, total)| (key, BalanceChange { total, held: Decimal::zero() });
        Self {
            catalog: Arc::new(Catalog::new(tenants.clone(), venues.clone())),
            feeds: vec![0; venues.len()],
            tenants,
            venues,
            boot: START,
            intact: true,
            pre_holds: BTreeMap::new(),
            intents: BTreeMap::new(),
            fills: BTreeMap::new(),
            entries: EntrySums::opening_with(fundings.clone()),
            balances: fundings.into_iter().map(funded).collect(),
            positions: BTreeMap::new(),
            reference_prices: BTreeMap::new(),
            usage: BTreeMap::new(),
            incidents: Vec::new(),
            timers: BTreeSet::new(),
            steps: BTreeSet::new(),
            next_block: 0,
        }
    }

    pub fn configure(&mut self, edit: impl FnOnce(&mut [Tenant], &mut [Venue])) {
        edit(&mut self.tenants, &mut self.venues);
        self.catalog = Arc::new(Catalog::new(self.tenants.clone(), self.venues.clone()));
    }

    pub fn tenant(&self, id: TenantId) -> &Tenant {
        &self.tenants[id.0 as usize]
    }

    pub fn key_of(&self, tenant: TenantId, id: &IntentId) -> IntentKey {
        Namespace::from(self.tenant(tenant)).key_of(id)
    }

    pub fn key_at_venue(&self, record: &domain::Record) -> IntentKey {
        let tenant = self.catalog.tenant_named(&record.tenant).expect("a known tenant").id;
        IntentKey { tenant, reference: record.reference }
    }

    pub fn venue_of(&self, intent: IntentKey) -> Option<usize> {
        self.venue_named(self.intents.get(&intent)?.route.venue.as_ref()?)
    }

    pub fn symbol_of(&self, intent: &Intent) -> Option<String> {
        intent.symbol(&self.catalog).map(Into::into)
    }

    pub fn open_orders(&self, AccountId { key, tenant }: AccountId) -> u32 {
        let is_theirs =
            |it: &&Intent| (it.kind, it.key.tenant, it.route.account_key) == (Kind::Place, tenant, Some(key));
        self.intents.values().filter(is_theirs).filter(|order| order.state.is_active()).count() as u32
    }

    pub fn venue_named(&self, name: &str) -> Option<usize> {
        self.venues.iter().position(|venue| venue.name == name)
    }

    fn is_capped(&self, tenant: TenantId, venue: &str) -> bool {
        let is_counted = |it: &&Intent| {
            (it.key.tenant, it.state, it.route.venue.as_deref()) == (tenant, State::Unknown, Some(venue))
        };
        self.intents.values().filter(is_counted).count() >= self.tenant(tenant).max_unknown as usize
    }

    pub fn state(&self, now: Timestamp) -> DbState {
        DbState { catalog: self.catalog.clone(), now, intact: self.intact, boot: self.boot }
    }

    fn begin(&mut self, now: Timestamp, tenants: impl IntoIterator<Item = TenantId>) -> Decider {
        self.next_block += 1 << 20;
        self.pre_holds.clear();
        let pairs = tenants
            .into_iter()
            .flat_map(|tenant| self.venues.iter().map(move |it| (tenant, it.name.clone())));
        let capped = pairs.filter(|(tenant, venue)| self.is_capped(*tenant, venue)).collect();
        Decider::new(self.state(now), self.next_block, Obstacles { capped, ..Obstacles::default() })
    }

    pub fn answer(&mut self, now: Timestamp, requests: &[Request]) -> (Vec<Reply>, Decided) {
        let usage = self.usage.clone();
        let (replies, decided) = self.try_to_answer(now, requests, true);
        let covers =
            |(key, amount)| self.balances.get(key).is_some_and(|it| &(&it.total - &it.held) >= amount);
        if decided.assumed_holds.iter().all(covers) {
            self.pre_holds.extend(decided.assumed_holds.clone());
            return (replies, decided);
        }
        self.usage = usage;
        self.try_to_answer(now, requests, false)
    }

    fn try_to_answer(
        &mut self,
        now: Timestamp,
        requests: &[Request],
        assumes_funds: bool,
    ) -> (Vec<Reply>, Decided) {
        let mut decider = self.begin(now, requests.iter().map(|request| request.key.tenant));
        if assumes_funds {
            decider.assume_funds_for(requests);
        }
        let Ok(replies) = finish(decider.answer_all(self, requests));
        (replies, decider.close())
    }

    pub fn apply(&mut self, now: Timestamp, signals: &[(IntentKey, Signal)]) -> Decided {
        let mut decider = self.begin(now, []);
        let Ok(()) = finish(decider.apply_all(self, signals));
        decider.close()
    }

    pub fn attest(
        &mut self,
        now: Timestamp,
        key: IntentKey,
        proof: Proof,
    ) -> Result<Decided, AttestationRefusal> {
        let mut decider = self.begin(now, []);
        finish(decider.attest(self, key, proof))
            .map_err(|Refused(refusal): Refused<AttestationRefusal>| refusal)?;
        Ok(decider.close())
    }

    pub fn cancel_order(&mut self, now: Timestamp, key: IntentKey) -> Option<Decided> {
        let mut decider = self.begin(now, []);
        finish(decider.cancel_order::<_, Refused<NotCancelable>>(self, key, Actor::Operator("ana".into())))
            .ok()?;
        Some(decider.close())
    }

    pub fn issue_cancel_all(
        &mut self,
        now: Timestamp,
        tenant: TenantId,
        route: Route,
        tag: Option<Tag>,
    ) -> Decided {
        let mut decider = self.begin(now, []);
        decider.issue_cancel_all(tenant, route, tag, Actor::DeadMansSwitch);
        decider.close()
    }

    /// Takes the timers that have run out. `None` if their intents are no longer due.
    pub fn sweep(&mut self, now: Timestamp) -> Option<Decided> {
        let mut due = Vec::from_iter(self.timers.extract_if(.., |(at, _)| *at <= now).map(|(_, key)| key));
        due.retain(|key| self.intents[key].due_at.is_some_and(|at| at <= now));
        if due.is_empty() {
            return None;
        }
        let mut decider = self.begin(now, []);
        let Ok(()) = finish(decider.sweep(self, due));
        Some(decider.close())
    }

    /// The assertions are the tables' unique constraints.
    pub fn write(&mut self, decided: &Decided) {
        for (key, entry) in decided.intents.iter().filter(|(_, entry)| entry.is_changed) {
            let mut row = entry.intent.clone();
            let stored = self.intents.remove(key);
            assert_eq!(stored.is_none(), entry.is_new, "{key:?} was inserted twice");
            if let Some(stored) = stored {
                (row.seq, row.hash, row.target) = (stored.seq, stored.hash, stored.target);
                (row.deadline, row.claims, row.permit) = (stored.deadline, stored.claims, stored.permit);
                if !entry.is_rebound {
                    (row.id, row.payload, row.kind, row.route) =
                        (stored.id, stored.payload, stored.kind, stored.route);
                }
            }
            let rounded = |at: Timestamp| at.duration_round_up(TIMER_GRAIN).unwrap_or(at);
            self.timers.extend(entry.new_due_at().map(|at| (rounded(at), *key)));
            self.intents.insert(*key, row);
        }
        for (key, revision, step) in &decided.steps {
            assert!(
                self.steps.insert((*key, *revision)),
                "revision {revision} of {key:?} was archived twice"
            );
            if let Some(fill) = &step.fill {
                let earlier = self.fills.insert((*key, fill.fill_id.clone()), fill.clone());
                assert!(earlier.is_none(), "invariant 6: {fill:?} was kept twice");
            }
        }
        for (key, amount) in std::mem::take(&mut self.pre_holds) {
            self.balances.entry(key).or_default().held += &amount;
        }
        for (key, movement) in &decided.postings.balances {
            let balance = self.balances.entry(key.clone()).or_default();
            balance.total += &movement.total;
            balance.held += &movement.held;
        }
        for (key, quantity) in &decided.postings.positions {
            *self.positions.entry(key.clone()).or_default() += quantity;
        }
        decided.postings.entries.iter().for_each(|entry| self.entries.add(entry));
        self.usage.extend(&decided.usage);
        for account in &decided.accounts_to_recount {
            self.usage.entry(*account).or_default().open_orders = None;
        }
        self.incidents.extend(decided.incidents.iter().cloned());
        self.intact &= !decided.history_lost;
    }

    pub fn claim(&mut self, now: Timestamp, key: IntentKey, epoch: u32) -> bool {
        self.intents.get_mut(&key).is_some_and(|row| row.claim(epoch, now))
    }

    pub fn take_permit(&mut self, now: Timestamp, key: IntentKey, epoch: u32) -> bool {
        let is_capped =
            self.venue_of(key).is_some_and(|venue| self.is_capped(key.tenant, &self.venues[venue].name));
        let state = self.state(now);
        self.intents.get_mut(&key).is_some_and(|row| row.take_permit(epoch, &state, is_capped))
    }
}

impl Tables for Database {
    type Error = Infallible;

    /// Far below the store's limit, so that a `cancel_all` often takes several transactions.
    const COVERED_AT_ONCE: usize = 2;

    async fn lock_intents(&mut self, keys: &[IntentKey]) -> Result<Vec<Row>, Infallible> {
        Ok(keys
            .iter()
            .filter_map(|key| self.intents.get(key))
            .map(|row| Row::Readable(row.clone().into()))
            .collect())
    }

    async fn fills(&mut self, fills: &[(IntentKey, &str)]) -> Result<Vec<(IntentKey, Fill)>, Infallible> {
        let stored = |(order, id): &(IntentKey, &str)| {
            Some((*order, self.fills.get(&(*order, id.to_string()))?.clone()))
        };
        Ok(fills.iter().filter_map(stored).collect())
    }

    async fn all_fills(&mut self, orders: &[IntentKey]) -> Result<Vec<(IntentKey, Fill)>, Infallible> {
        let wanted = self.fills.iter().filter(|((order, _), _)| orders.contains(order));
        Ok(wanted.map(|((order, _), fill)| (*order, fill.clone())).collect())
    }

    async fn covered(&mut self, coverage: &Coverage, limit: usize) -> Result<Covered, Infallible> {
        let covered = || self.intents.values().filter(|order| coverage.includes(order));
        let unmarked = covered().filter(|order| !order.is_cancel_requested()).take(limit);
        Ok(Covered { any: covered().next().is_some(), unmarked: unmarked.map(|order| order.key).collect() })
    }

    async fn reference_prices(
        &mut self,
        markets: &BTreeSet<(TenantId, &str)>,
    ) -> Result<Vec<(TenantId, String, ReferencePrice)>, Infallible> {
        let wanted =
            self.reference_prices.iter().filter(|((tenant, name), _)| markets.contains(&(*tenant, name)));
        Ok(wanted.map(|((tenant, name), price)| (*tenant, name.clone(), price.clone())).collect())
    }

    /// Intake's transactions always commit here, so this writes at once.
    async fn add_usage(
        &mut self,
        amounts: &BTreeMap<AccountId, Usage>,
        now: i64,
    ) -> Result<Vec<(AccountId, Usage)>, Infallible> {
        let add = |(account, added): (&AccountId, &Usage)| {
            let usage = self.usage.entry(*account).or_default();
            usage.open_orders = usage.open_orders.zip(added.open_orders).map(|(open, added)| open + added);
            usage.rate_used_until = usage.rate_used_until.max(now) + added.rate_used_until;
            (*account, *usage)
        };
        Ok(amounts.iter().map(add).collect())
    }

    async fn count_open_orders(
        &mut self,
        accounts: &[AccountId],
    ) -> Result<Vec<(AccountId, u32)>, Infallible> {
        Ok(accounts.iter().map(|account| (*account, self.open_orders(*account))).collect())
    }

    async fn pre_hold(
        &mut self,
        amounts: &BTreeMap<BalanceKey, Decimal>,
    ) -> Result<Vec<(BalanceKey, Decimal)>, Infallible> {
        let mut available = Vec::new();
        for (key, amount) in amounts {
            if let Some(BalanceChange { total, held }) = self.balances.get(key) {
                available.push((key.clone(), total - held));
                self.pre_holds.insert(key.clone(), amount.clone());
            }
        }
        Ok(available)
    }
}

/// The only way in which an operator's action can fail here.
struct Refused<T>(T);

impl From<AttestationRefusal> for Refused<AttestationRefusal> {
    fn from(refusal: AttestationRefusal) -> Self {
        Self(refusal)
    }
}

impl From<NotCancelable> for Refused<NotCancelable> {
    fn from(refusal: NotCancelable) -> Self {
        Self(refusal)
    }
}

impl<T> From<Infallible> for Refused<T> {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}

fn finish<T>(decision: impl Future<Output = T>) -> T {
    match pin!(decision).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(result) => result,
        Poll::Pending => unreachable!("tables in memory never wait"),
    }
}
