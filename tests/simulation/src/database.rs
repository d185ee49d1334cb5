//! The store's tables in memory. It loads and writes just what `shared/store` does, so a decision
//! that needs a row that the store would not have locked goes wrong here too.

use crate::setup::START;
use chrono::{DurationRound, TimeDelta};
use domain::{
    Book, Catalog, Coverage, Decided, Decimal, Fill, Holding, Incident, Intent, IntentKey, Kind, Moment,
    Movement, Permit, Reply, Request, Signal, State, Tenant, TenantId, Timestamp, Venue,
};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Far below the store's limit, so that a `cancel_all` often takes several transactions.
const COVERED_AT_ONCE: usize = 2;
const TIMER_GRAIN: TimeDelta = TimeDelta::milliseconds(20);

#[derive(Clone)]
pub struct Database {
    pub tenants: Vec<Tenant>,
    pub venues: Vec<Venue>,
    catalog: Arc<Catalog>,
    pub boot: Timestamp,
    pub intact: bool,
    pub generations: BTreeMap<usize, String>,
    /// How far each venue's feed is recorded.
    pub feeds: Vec<usize>,
    pub intents: BTreeMap<IntentKey, Intent>,
    pub fills: BTreeMap<(IntentKey, String), Fill>,
    pub balances: BTreeMap<Holding, Movement>,
    pub positions: BTreeMap<Holding, Decimal>,
    pub incidents: Vec<Incident>,
    pub timers: BTreeSet<(Timestamp, IntentKey)>,
    steps: BTreeSet<(IntentKey, u32)>,
    next_block: i64,
}

impl Database {
    pub fn new(tenants: Vec<Tenant>, venues: Vec<Venue>, fundings: BTreeMap<Holding, Decimal>) -> Self {
        let funded = |(holding, total)| (holding, Movement { total, held: Decimal::zero() });
        Self {
            catalog: Arc::new(Catalog::new(tenants.clone(), venues.clone())),
            feeds: vec![0; venues.len()],
            tenants,
            venues,
            boot: START,
            intact: true,
            generations: BTreeMap::new(),
            intents: BTreeMap::new(),
            fills: BTreeMap::new(),
            balances: fundings.into_iter().map(funded).collect(),
            positions: BTreeMap::new(),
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

    pub fn key_at_venue(&self, record: &domain::Record) -> IntentKey {
        let tenant = self.catalog.tenant_named(&record.tenant).expect("a known tenant").id;
        IntentKey { tenant, reference: record.reference }
    }

    pub fn venue_of(&self, intent: IntentKey) -> Option<usize> {
        self.venue_named(self.intents.get(&intent)?.route.venue.as_ref()?)
    }

    pub fn venue_named(&self, name: &str) -> Option<usize> {
        self.venues.iter().position(|venue| venue.name == name)
    }

    fn is_capped(&self, tenant: TenantId) -> bool {
        let unknown =
            self.intents.values().filter(|it| (it.key.tenant, it.state) == (tenant, State::Unknown));
        unknown.count() >= self.tenant(tenant).max_unknown as usize
    }

    fn begin(&mut self, now: Timestamp, tenants: impl IntoIterator<Item = TenantId>) -> Book {
        self.next_block += 1 << 20;
        let capped = tenants.into_iter().filter(|tenant| self.is_capped(*tenant)).collect();
        let moment = Moment { now, intact: self.intact, boot: self.boot, first_seq: self.next_block, capped };
        Book::new(self.catalog.clone(), moment)
    }

    fn lock(&self, book: &mut Book, keys: impl IntoIterator<Item = IntentKey>) {
        keys.into_iter()
            .filter_map(|key| self.intents.get(&key))
            .for_each(|row| book.load_intent(row.clone()));
    }

    fn lock_with_targets(&self, book: &mut Book, keys: impl IntoIterator<Item = IntentKey>) {
        self.lock(book, keys);
        let targets = book.missing_targets();
        self.lock(book, targets);
    }

    fn lock_covered(&self, book: &mut Book, coverage: Vec<Coverage>) {
        for coverage in coverage {
            let covered = || self.intents.values().filter(|order| coverage.includes(order));
            if covered().next().is_some() {
                book.load_unfinished(coverage.cancel_all);
            }
            let unmarked = covered().filter(|order| !order.is_doomed());
            self.lock(book, unmarked.take(COVERED_AT_ONCE).map(|order| order.key));
        }
    }

    pub fn answer(&mut self, now: Timestamp, requests: &[&Request]) -> (Vec<Reply>, Decided) {
        let mut book = self.begin(now, requests.iter().map(|request| request.key.tenant));
        self.lock_with_targets(&mut book, requests.iter().flat_map(|request| request.keys()));
        let retries = Vec::from_iter(requests.iter().filter_map(|request| book.retry_to_abandon(request)));
        self.lock_with_targets(&mut book, retries);
        let coverage = requests.iter().filter_map(|request| book.coverage_needed(request)).collect();
        self.lock_covered(&mut book, coverage);
        for (holding, _) in Vec::from_iter(requests.iter().filter_map(|request| book.funds_needed(request))) {
            if let Some(Movement { total, held }) = self.balances.get(&holding) {
                book.load_available(holding, total - held);
            }
        }
        (requests.iter().map(|request| book.answer(request)).collect(), book.close())
    }

    pub fn hear(&mut self, now: Timestamp, signals: &[(IntentKey, Signal)]) -> Decided {
        let mut book = self.begin(now, []);
        let mut records = Vec::new();
        for (key, signal) in signals {
            if let Signal::Evidence(evidence) = signal {
                records.extend(evidence.records(*key));
            }
        }
        let keys = signals.iter().map(|(key, _)| *key).chain(records.iter().map(|(key, _)| *key));
        self.lock_with_targets(&mut book, keys);
        for (order, record) in records {
            let kept =
                record.last_fill.as_ref().and_then(|fill| self.fills.get(&(order, fill.fill_id.clone())));
            kept.inspect(|fill| book.load_fill(order, Fill::clone(fill)));
        }
        signals.iter().for_each(|(key, signal)| book.hear(*key, signal));
        book.close()
    }

    /// Takes the timers that have run out. `None` if their intents are no longer due.
    pub fn sweep(&mut self, now: Timestamp) -> Option<Decided> {
        let mut due = BTreeMap::new();
        for (_, key) in self.timers.extract_if(.., |(at, _)| *at <= now) {
            let intent = &self.intents[&key];
            due.extend(intent.due_at.filter(|at| *at <= now).map(|_| (intent.seq, key)));
        }
        due.first_key_value()?;
        let mut book = self.begin(now, Vec::from_iter(self.tenants.iter().map(|tenant| tenant.id)));
        self.lock_with_targets(&mut book, due.values().copied());
        self.lock_covered(&mut book, due.values().filter_map(|key| self.intents[key].coverage()).collect());
        due.values().for_each(|key| book.hear(*key, &Signal::Due));
        Some(book.close())
    }

    /// The assertions are the tables' unique constraints.
    pub fn write(&mut self, decided: &Decided) {
        for (key, entry) in decided.intents.iter().filter(|(_, entry)| entry.is_changed) {
            let mut row = entry.intent.clone();
            let stored = self.intents.remove(key);
            assert_eq!(stored.is_none(), entry.is_new, "{key:?} was inserted twice");
            if let Some(stored) = stored {
                (row.seq, row.hash, row.target) = (stored.seq, stored.hash, stored.target);
                (row.deadline, row.claims) = (stored.deadline, stored.claims);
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
            assert!(self.steps.insert((*key, *revision)), "revision {revision} of {key:?} was filed twice");
            if let Some(fill) = &step.fill {
                let earlier = self.fills.insert((*key, fill.fill_id.clone()), fill.clone());
                assert!(earlier.is_none(), "invariant 6: {fill:?} was kept twice");
            }
        }
        for (holding, movement) in &decided.postings.balances {
            let balance = self.balances.entry(holding.clone()).or_default();
            balance.total += &movement.total;
            balance.held += &movement.held;
        }
        for (holding, quantity) in &decided.postings.positions {
            *self.positions.entry(holding.clone()).or_default() += quantity;
        }
        self.incidents.extend(decided.incidents.iter().cloned());
        self.intact &= !decided.history_lost;
    }

    /// `claim.sql`
    pub fn claim(&mut self, now: Timestamp, key: IntentKey, epoch: u32) -> bool {
        let row = self.intents.get_mut(&key).filter(|row| row.is_unsent() && row.claim_epoch() == epoch);
        let Some(row) = row else { return false };
        row.state = State::Dispatching;
        row.claims.push(now);
        row.revision += 1;
        true
    }

    /// `permit.sql`
    pub fn take_permit(&mut self, now: Timestamp, key: IntentKey, epoch: u32, venue: usize) -> bool {
        let (row, tenant, venue) = (&self.intents[&key], self.tenant(key.tenant), &self.venues[venue]);
        let market = row.route.instrument.as_ref().and_then(|instrument| tenant.markets.get(instrument));
        let is_halted = venue.halted || tenant.halted || market.is_some_and(|market| market.halted);
        let is_won = self.intact
            && venue.synced_boot == Some(self.boot)
            && (row.state, row.claim_epoch()) == (State::Dispatching, epoch)
            && row.permit.is_none()
            && (row.kind == Kind::Cancel
                || (row.deadline >= Some(now)
                    && !row.is_doomed()
                    && !is_halted
                    && !self.is_capped(key.tenant)));
        if is_won {
            let permit = Some(Permit { at: now, journal: venue.journal });
            self.intents.entry(key).and_modify(|row| row.permit = permit);
        }
        is_won
    }
}
