//! Every decision about an intent. A [`Decider`] locks the rows that a batch needs, through [`Tables`], and
//! decides each item in turn. The store then writes what was [`Decided`], in the same transaction.
//!
//! Only the claim and the send permit are decided elsewhere: see `permit.rs`.

mod admit;
mod amend;
mod attest;
mod booking;
mod cancel;
mod cancel_all;
mod checks;
mod evidence;
mod limits;
mod load;
mod route;
mod signals;
mod usage;

pub use admit::{Reply, Request};
pub use attest::AttestationRefusal;
pub use cancel::{CancelRequest, Canceling};
pub use cancel_all::{Coverage, NotCancelable};
pub use limits::{REFERENCE_PRICE_LIFETIME, ReferencePrice};
pub use load::{Covered, Row, Tables};
pub use signals::Signal;
pub use usage::Usage;

use crate::agreed::OrderView;
use crate::discrepancy::Review;
use crate::entry::NewFill;
use crate::{
    AccountId, AccountKey, Action, BalanceKey, Basis, Catalog, Cause, Change, DbState, Decimal, EntryKind,
    Fill, Incident, Intent, IntentKey, Kind, Postings, Progress, Reason, Route, State, Step, Tenant,
    TenantId, Timestamp, Venue,
};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

/// A locked or new intent, and what the store must write of it.
#[derive(Debug)]
pub struct LockedIntent {
    pub intent: Intent,
    pub is_new: bool,
    pub is_changed: bool,
    /// Its id, payload, kind or route changed, which only a venue's record can lead to.
    pub is_rebound: bool,
    stored_due_at: Option<Timestamp>,
}

impl LockedIntent {
    /// A time at which the sweep is not yet set to look at this intent.
    pub fn new_due_at(&self) -> Option<Timestamp> {
        self.intent.due_at.filter(|due_at| Some(*due_at) != self.stored_due_at)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    Claim,
    /// Kafka may have lost a claimed intent's command, so the adapter is given it again, under the same epoch.
    RepeatCommand,
    /// The answer is overdue. This goes to the reconciler behind any answer that is still on its way there.
    TimeOut,
    Query,
    Fence,
}

/// Work for another service. It leaves through the outbox.
#[derive(Clone, Copy, Debug)]
pub struct OutboxTask {
    pub intent: IntentKey,
    pub kind: Task,
}

/// Everything that a transaction must write.
#[derive(Debug, Default)]
pub struct Decided {
    pub intents: HashMap<IntentKey, Box<LockedIntent>>,
    /// What is still to be added to balances and positions, beyond the pre-holds.
    pub postings: Postings,
    /// To be added to these balances' holds as well. The decision stands only if each balance has that much available.
    pub assumed_holds: BTreeMap<BalanceKey, Decimal>,
    pub usage: BTreeMap<AccountId, Usage>,
    /// Accounts that have gained an open order other than by admission, so that their stored count is too low.
    pub accounts_to_recount: BTreeSet<AccountId>,
    /// Steps of history, with their revisions.
    pub steps: Vec<(IntentKey, u32, Step)>,
    /// Those that are new, for operators to search by.
    pub venue_order_ids: Vec<(IntentKey, String)>,
    pub tasks: Vec<OutboxTask>,
    pub changes: Vec<Change>,
    pub incidents: Vec<Incident>,
    /// A venue has a record of an intent that the ledger believed unsent.
    pub history_lost: bool,
    /// Intents whose trace began to be sampled by turning UNKNOWN, and whether the client had begun it.
    pub newly_traced: Vec<(IntentKey, bool)>,
    /// Intents that were due and that this replica cannot read, with the time at which the sweep is to try again.
    pub postponed: Vec<(IntentKey, Timestamp)>,
    /// The venues with a record that was left out because its account is locked. Their feeds must be read again.
    pub deferred_venues: BTreeSet<String>,
}

/// What stands in the way of some requests, and of no others.
#[derive(Default)]
pub struct Obstacles {
    /// The tenants that have reached their cap on UNKNOWN intents, each with the venue at which it has.
    pub capped: Vec<(TenantId, String)>,
    /// Accounts with a balance that something outside the ledger has locked. A transaction that moved their money
    /// would wait, and hold up every other account in its batch.
    pub locked_accounts: Vec<AccountKey>,
}

pub struct Decider {
    db: DbState,
    obstacles: Obstacles,
    next_seq: i64,
    /// Rows that exist, and that this replica cannot read. Nothing may be decided about them.
    unreadable: HashSet<IntentKey>,
    /// What was added to each balance's `held` in locking it.
    pre_holds: BTreeMap<BalanceKey, Decimal>,
    /// Available funds as they stood before this transaction's postings.
    available: HashMap<BalanceKey, Decimal>,
    assumes_funds: bool,
    usage: HashMap<AccountId, usage::LockedUsage>,
    /// Those that are fresh, by tenant and market.
    reference_prices: HashMap<TenantId, HashMap<String, Decimal>>,
    /// By order and fill id. An order that may lose a trade in this transaction has all of its fills here.
    fills: HashMap<IntentKey, HashMap<String, Fill>>,
    /// The `cancel_all`s that, when loaded, covered an order that could still trade.
    unfinished: HashSet<IntentKey>,
    decided: Decided,
}

impl Decider {
    /// New intents are numbered upwards from `first_seq`.
    pub fn new(db: DbState, first_seq: i64, obstacles: Obstacles) -> Self {
        Self {
            db,
            obstacles,
            next_seq: first_seq,
            unreadable: HashSet::new(),
            pre_holds: BTreeMap::new(),
            available: HashMap::new(),
            assumes_funds: false,
            usage: HashMap::new(),
            reference_prices: HashMap::new(),
            fills: HashMap::new(),
            unfinished: HashSet::new(),
            decided: Decided::default(),
        }
    }

    pub fn db(&self) -> &DbState {
        &self.db
    }

    /// For a store that loads tenants only once it knows which of them are needed. Call it before deciding.
    pub fn set_catalog(&mut self, catalog: Arc<Catalog>) {
        self.db.catalog = catalog;
    }

    /// Spares the look-up of balances if these are all new orders. Those only add holds, so checking each balance's sum
    /// as it is written comes to the same as checking each order. See [`Decided::assumed_holds`].
    pub fn assume_funds_for(&mut self, requests: &[Request]) {
        self.assumes_funds =
            requests.iter().all(|request| matches!(request.action(), Some(Action::Place(_))));
    }

    pub fn intent(&self, key: IntentKey) -> Option<&Intent> {
        self.decided.intents.get(&key).map(|entry| &entry.intent)
    }

    pub fn intents(&self) -> impl Iterator<Item = &Intent> {
        self.decided.intents.values().map(|entry| &entry.intent)
    }

    /// What has been decided so far.
    pub fn postings(&self) -> &Postings {
        &self.decided.postings
    }

    pub fn open_incident(&mut self, incident: Incident) {
        self.decided.incidents.push(incident);
    }

    /// See [`Decided::deferred_venues`].
    pub fn has_deferred(&self, venue: &str) -> bool {
        self.decided.deferred_venues.contains(venue)
    }

    pub fn close(mut self) -> Decided {
        self.decided.usage = self.corrected_usage();
        self.decided.postings.deduct_holds(self.pre_holds);
        self.decided.postings.drop_zeros();
        if self.assumes_funds {
            let catalog = &self.db.catalog;
            let is_checked = |key: &BalanceKey| catalog.tenant(key.tenant).is_some_and(|it| it.enforce_funds);
            let checked = self.decided.postings.balances.extract_if(.., |key, _| is_checked(key));
            self.decided.assumed_holds = checked.map(|(key, change)| (key, change.held)).collect();
        }
        self.decided
    }

    fn loaded(&self, key: IntentKey) -> &Intent {
        &self.decided.intents[&key].intent
    }

    fn tenant(&self, key: IntentKey) -> &Tenant {
        self.db.catalog.tenant(key.tenant).expect("requests and records are checked for their tenant first")
    }

    fn venue_of(&self, intent: &Intent) -> Option<&Venue> {
        self.db.catalog.venue_of(&intent.route)
    }

    /// The number of the contract that an intent gets if it is routed now.
    fn present_contract(&self, tenant: TenantId, route: &Route) -> usize {
        self.db.catalog.market_of(tenant, route).map_or(0, |market| market.earlier_contracts.len())
    }

    /// Compares an order's merged records with the order as sent.
    fn review(&self, order: OrderView, state: State) -> Review {
        order.review(state, order.intent.contract(&self.db.catalog))
    }

    fn is_locked(&self, account: Option<AccountKey>) -> bool {
        account.is_some_and(|account| self.obstacles.locked_accounts.contains(&account))
    }

    /// After lost history, an id may be known to its venue alone until the feed has been replayed. A `cancel_all`
    /// goes to no venue, so it need not wait, and acts at once at the venues that are healthy.
    fn may_admit(&self, Intent { key, kind, route, .. }: &Intent) -> bool {
        let is_replayed = || {
            self.db.intact && self.db.catalog.venues_are(key.tenant, route, |it| !it.holds_up_admissions())
        };
        match kind {
            Kind::CancelAll => true,
            Kind::Cancel => is_replayed(),
            Kind::Place | Kind::Amend => is_replayed() && !self.is_locked(route.account_key),
        }
    }

    /// A missing permit proves "never sent" only if PostgreSQL has forgotten nothing. A restored backup looks like a
    /// restart, so after either the venue's feed must first be read to its end (invariant 12). A verdict also
    /// releases a hold, which a locked account has to wait for.
    fn may_give_verdict(&self, key: IntentKey, route: &Route) -> bool {
        self.db.intact
            && self.db.catalog.venues_are(key.tenant, route, |venue| venue.is_in_sync(&self.db))
            && !self.is_locked(route.account_key)
    }

    /// A row that is RECEIVED and has nothing else to it yet.
    fn blank(&self, key: IntentKey, kind: Kind) -> Intent {
        Intent {
            key,
            seq: self.next_seq,
            id: None,
            kind,
            payload: None,
            payload_text: None,
            hash: None,
            erased: false,
            expired: false,
            actor: None,
            route: Route::default(),
            target: None,
            received_at: self.db.now,
            deadline: None,
            traceparent: None,
            state: State::Received,
            revision: 0,
            claims: Vec::new(),
            permit: None,
            changed_at: self.db.now,
            last_step_basis: None,
            hold: Decimal::zero(),
            due_at: None,
            progress: Progress::default(),
        }
    }

    fn insert(&mut self, mut intent: Intent) {
        intent.seq = self.next_seq;
        self.next_seq += 1;
        self.move_open_order(None, intent.open_for());
        let entry =
            LockedIntent { intent, is_new: true, is_changed: true, is_rebound: false, stored_due_at: None };
        self.decided.intents.insert(entry.intent.key, Box::new(entry));
    }

    /// The only way to edit an intent, so its hold, its account and its entries always follow (invariants 7 and 14).
    fn edit(&mut self, key: IntentKey, fill: Option<&NewFill>, edit: impl FnOnce(&mut Intent)) {
        let entry = self.decided.intents.get_mut(&key).expect("only loaded intents are changed");
        entry.is_changed = true;
        let (intent, catalog) = (&mut entry.intent, &self.db.catalog);
        let (before, was_open_for) = (intent.account_effect(catalog), intent.open_for());
        edit(intent);
        // Without its contract nothing can be posted, so the hold must stay as it was posted.
        if before.is_some() || intent.contract(catalog).is_some() {
            intent.hold = intent.worst_case(catalog);
        }
        let earlier_entries = self.decided.postings.entries.len();
        self.decided.postings.replace(before, intent, fill, &self.db);
        let is_open_for = intent.open_for();
        self.move_open_order(was_open_for, is_open_for);
        self.name_reversed_fill(key, earlier_entries);
    }

    /// A bust only lowers an order's totals. So a reversal names a fill only if just one has its quantity and price.
    fn name_reversed_fill(&mut self, order: IntentKey, earlier_entries: usize) {
        let entries = self.decided.postings.entries[earlier_entries..].iter_mut();
        for reversal in entries.filter(|it| it.kind == EntryKind::Reversal).flat_map(|it| &mut it.execution) {
            let fills = self.fills.get(&order).into_iter().flat_map(HashMap::values);
            let is_alike = |fill: &&Fill| {
                (&fill.quantity, Some(&fill.price)) == (&-&reversal.quantity, reversal.price.as_ref())
            };
            if let [only] = Vec::from_iter(fills.filter(is_alike))[..] {
                reversal.fill_id = Some(only.fill_id.clone());
            }
        }
    }

    /// Changes anything but the state, which only a transition may change, and the permit, which no decision may.
    fn change(&mut self, key: IntentKey, change: impl FnOnce(&mut Intent)) {
        self.edit(key, None, |intent| {
            let before = (intent.state, intent.permit);
            change(intent);
            assert_eq!(
                before,
                (intent.state, intent.permit),
                "a change that bypasses the table of transitions"
            );
        });
    }

    fn rebind(&mut self, key: IntentKey, edit: impl FnOnce(&mut Intent)) {
        self.change(key, edit);
        self.decided.intents.entry(key).and_modify(|entry| entry.is_rebound = true);
    }

    fn notify(&mut self, intent: IntentKey, kind: Task) {
        self.decided.tasks.push(OutboxTask { intent, kind });
    }

    fn advance(&mut self, key: IntentKey, state: State, cause: Cause, reason: Option<Reason>) {
        self.advance_with(key, state, cause, None, |progress| progress.reason = reason);
    }

    /// Makes a transition, and whatever follows from it for the intent's target or its cancels.
    ///
    /// The follow-ups can lead back here. That ends, because each one either gives a verdict to an intent that had
    /// none, or adds a step to an order without changing its state, which has no follow-up but `pursue_cancel`.
    fn advance_with(
        &mut self,
        key: IntentKey,
        state: State,
        cause: Cause,
        fill: Option<NewFill>,
        update: impl FnOnce(&mut Progress),
    ) {
        let was = self.loaded(key).state;
        self.add_step(key, cause.basis(), fill, |intent| {
            intent.move_to(state, cause);
            update(&mut intent.progress);
        });
        if was != state && !state.is_unsettled() {
            match self.loaded(key).kind {
                Kind::Amend => self.settle_amend(key, cause.basis()),
                Kind::Cancel => self.follow_up_cancel(key),
                Kind::Place | Kind::CancelAll => {}
            }
        }
        self.pursue_cancel(key);
    }

    /// Gives the intent a new revision, a step in its history and an event.
    fn add_step(
        &mut self,
        key: IntentKey,
        basis: Basis,
        fill: Option<NewFill>,
        edit: impl FnOnce(&mut Intent),
    ) {
        let now = self.db.now;
        self.archive_latest_step(key, None);
        self.edit(key, fill.as_ref(), |intent| {
            edit(intent);
            intent.revision += 1;
            (intent.changed_at, intent.last_step_basis) = (now, Some(basis));
            intent.progress.attested = basis == Basis::Attested;
            intent.progress.signals.extend(intent.progress.doubt.take().unwrap_or_default().signals);
            (intent.progress.repeat_at, intent.due_at) = (None, None);
        });
        let fill = fill.map(|new| new.fill);
        if fill.is_some() {
            self.archive_latest_step(key, fill.clone());
        }
        self.publish(key, fill);
    }

    fn archive_latest_step(&mut self, key: IntentKey, fill: Option<Fill>) {
        let intent = self.loaded(key);
        if let Some(step) = intent.latest_step() {
            self.decided.steps.push((key, intent.revision, Step { fill, ..step }));
            self.change(key, |intent| intent.last_step_basis = None);
        }
    }

    fn publish(&mut self, key: IntentKey, fill: Option<Fill>) {
        let intent = self.loaded(key);
        self.decided.changes.push(Change {
            tenant: self.tenant(key).name.clone(),
            reference: key.reference,
            account_key: intent.route.account_key,
            received_at: intent.received_at,
            revision: intent.revision,
            state: intent.state,
            venue_acknowledgment: intent.progress.acknowledgment.clone(),
            reason: intent.progress.reason.clone(),
            attested: intent.progress.attested,
            fill,
        });
    }
}
