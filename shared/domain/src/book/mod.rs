//! The transition function. A store locks what a batch names and loads it into a [`Book`]; the book
//! decides each item in turn; the store writes what was [`Decided`], in the same transaction.
//!
//! Only the claim and the send permit are decided elsewhere, as bare conditional updates.

mod admit;
mod amend;
mod cancel;
mod cancel_all;
mod doubt;
mod judge;
mod record;

pub use admit::{Reply, Request};
pub use cancel::{CancelRequest, Canceling};
pub use cancel_all::Coverage;
pub use doubt::Signal;
pub use record::Evidence;

use crate::{
    Basis, Catalog, Change, Decimal, Fill, Holding, Incident, Intent, IntentKey, Kind, Market, Postings,
    Progress, Reason, Route, State, Step, Tenant, TenantId, Timestamp, Venue,
};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// The database's condition as a transaction found it.
#[derive(Clone, Debug)]
pub struct Moment {
    pub now: Timestamp,
    /// Postgres is on the recorded cluster and timeline, and no loss has been noticed (invariant 12).
    pub intact: bool,
    /// When this Postgres process started.
    pub boot: Timestamp,
    /// New intents are numbered upwards from here.
    pub first_seq: i64,
    /// The tenants that have reached their cap on UNKNOWN intents.
    pub capped: Vec<TenantId>,
}

#[derive(Debug)]
pub struct Entry {
    pub intent: Intent,
    pub is_new: bool,
    pub is_changed: bool,
    /// Its id, payload, kind or route changed, which only a venue's record can lead to.
    pub is_rebound: bool,
    stored_due_at: Option<Timestamp>,
}

impl Entry {
    /// A time at which the sweep is not yet set to look at this intent.
    pub fn new_due_at(&self) -> Option<Timestamp> {
        self.intent.due_at.filter(|due_at| Some(*due_at) != self.stored_due_at)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Want {
    Claim,
    Query,
    Fence,
}

/// Work for another service. It leaves through the outbox.
#[derive(Clone, Copy, Debug)]
pub struct Notice {
    pub intent: IntentKey,
    pub want: Want,
}

/// Everything that a transaction must write.
#[derive(Debug, Default)]
pub struct Decided {
    pub intents: HashMap<IntentKey, Box<Entry>>,
    pub postings: Postings,
    /// Lines of history, with their revisions.
    pub steps: Vec<(IntentKey, u32, Step)>,
    pub notices: Vec<Notice>,
    pub changes: Vec<Change>,
    pub incidents: Vec<Incident>,
    /// A venue has a record of an intent that the ledger believed unsent.
    pub history_lost: bool,
    /// Intents whose trace began to be sampled by turning UNKNOWN, and whether the client had begun it.
    pub newly_traced: Vec<(IntentKey, bool)>,
}

pub struct Book {
    catalog: Arc<Catalog>,
    moment: Moment,
    next_seq: i64,
    /// Available funds as they stood before this transaction's postings.
    available: HashMap<Holding, Decimal>,
    fills: HashMap<(IntentKey, String), Fill>,
    /// The `cancel_all`s that, when loaded, covered an order that could still trade.
    unfinished: HashSet<IntentKey>,
    decided: Decided,
}

impl Book {
    pub fn new(catalog: Arc<Catalog>, moment: Moment) -> Self {
        Self {
            catalog,
            next_seq: moment.first_seq,
            moment,
            available: HashMap::new(),
            fills: HashMap::new(),
            unfinished: HashSet::new(),
            decided: Decided::default(),
        }
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.catalog
    }

    pub fn moment(&self) -> &Moment {
        &self.moment
    }

    /// An intent that was looked for and is not loaded counts as unseen.
    pub fn load_intent(&mut self, intent: Intent) {
        let stored_due_at = intent.due_at;
        let entry = Entry { intent, is_new: false, is_changed: false, is_rebound: false, stored_due_at };
        self.decided.intents.entry(entry.intent.key).or_insert(Box::new(entry));
    }

    pub fn load_available(&mut self, balance: Holding, available: Decimal) {
        self.available.insert(balance, available);
    }

    pub fn load_fill(&mut self, order: IntentKey, fill: Fill) {
        self.fills.insert((order, fill.fill_id.clone()), fill);
    }

    /// Orders that must be loaded too, because a loaded cancel or amend may change them.
    pub fn missing_targets(&self) -> Vec<IntentKey> {
        self.intents()
            .filter_map(Intent::target_key)
            .filter(|target| self.intent(*target).is_none())
            .collect()
    }

    pub fn intent(&self, key: IntentKey) -> Option<&Intent> {
        self.decided.intents.get(&key).map(|entry| &entry.intent)
    }

    pub fn intents(&self) -> impl Iterator<Item = &Intent> {
        self.decided.intents.values().map(|entry| &entry.intent)
    }

    pub fn open_incident(&mut self, incident: Incident) {
        self.decided.incidents.push(incident);
    }

    pub fn close(mut self) -> Decided {
        self.decided.postings.drop_zeros();
        self.decided
    }

    fn loaded(&self, key: IntentKey) -> &Intent {
        &self.decided.intents[&key].intent
    }

    fn tenant(&self, key: IntentKey) -> &Tenant {
        self.catalog.tenant(key.tenant).expect("requests and records are checked for their tenant first")
    }

    fn venue_of(&self, intent: &Intent) -> Option<&Venue> {
        self.catalog.venue(intent.route.venue.as_ref()?)
    }

    /// Whether `holds` is true of this route's venue or, where it has none, of all the tenant's venues.
    fn venues_are(&self, key: IntentKey, route: &Route, holds: impl Fn(&Venue) -> bool) -> bool {
        let is_so = |name: &String| self.catalog.venue(name).is_some_and(&holds);
        match &route.venue {
            Some(name) => is_so(name),
            None => self.tenant(key).markets.values().all(|market| is_so(&market.venue)),
        }
    }

    fn may_admit(&self, key: IntentKey, route: &Route) -> bool {
        self.moment.intact && self.venues_are(key, route, |venue| !venue.replaying)
    }

    /// "Never sent" is true only if Postgres has forgotten nothing. A restored backup looks like a
    /// restart, so after either the ledger first hears the venue out (invariant 12).
    fn may_judge(&self, key: IntentKey, route: &Route) -> bool {
        self.moment.intact && self.venues_are(key, route, |venue| venue.synced_boot == Some(self.moment.boot))
    }

    fn is_halted(&self, key: IntentKey, route: &Route) -> bool {
        self.tenant(key).halted
            || market_of(&self.catalog, key, route).is_some_and(|market| market.halted)
            || !self.venues_are(key, route, |venue| !venue.halted)
    }

    /// A row that is RECEIVED and has nothing else to it yet.
    fn blank(&self, key: IntentKey, kind: Kind) -> Intent {
        Intent {
            key,
            seq: self.next_seq,
            id: None,
            kind,
            payload: None,
            hash: None,
            erased: false,
            route: Route::default(),
            target: None,
            received_at: self.moment.now,
            deadline: None,
            traceparent: None,
            state: State::Received,
            revision: 0,
            claims: Vec::new(),
            permit: None,
            changed_at: self.moment.now,
            unfiled_basis: None,
            hold: Decimal::zero(),
            due_at: None,
            progress: Progress::default(),
        }
    }

    fn insert(&mut self, mut intent: Intent) {
        intent.seq = self.next_seq;
        self.next_seq += 1;
        let entry = Entry { intent, is_new: true, is_changed: true, is_rebound: false, stored_due_at: None };
        self.decided.intents.insert(entry.intent.key, Box::new(entry));
    }

    /// The only way to change an intent, so its hold and its account always follow (invariant 7).
    fn change(&mut self, key: IntentKey, edit: impl FnOnce(&mut Intent)) {
        let entry = self.decided.intents.get_mut(&key).expect("only loaded intents are changed");
        entry.is_changed = true;
        let intent = &mut entry.intent;
        let before = intent.stake();
        edit(intent);
        let market = market_of(&self.catalog, key, &intent.route);
        intent.hold = intent.worst_case(market.map(|market| &market.fee_allowance));
        self.decided.postings.replace(before, intent.stake());
    }

    fn rebind(&mut self, key: IntentKey, edit: impl FnOnce(&mut Intent)) {
        self.change(key, edit);
        self.decided.intents.entry(key).and_modify(|entry| entry.is_rebound = true);
    }

    fn notify(&mut self, intent: IntentKey, want: Want) {
        self.decided.notices.push(Notice { intent, want });
    }

    /// Moves an intent to `state` on the evidence of `basis`.
    fn advance(&mut self, key: IntentKey, state: State, basis: Basis, reason: Option<Reason>) {
        self.advance_with(key, state, basis, None, |intent| intent.progress.reason = reason);
    }

    fn advance_with(
        &mut self,
        key: IntentKey,
        state: State,
        basis: Basis,
        fill: Option<Fill>,
        edit: impl FnOnce(&mut Intent),
    ) {
        let now = self.moment.now;
        let was = self.loaded(key).state;
        self.file_latest_step(key, None);
        self.change(key, |intent| {
            edit(intent);
            intent.state = state;
            intent.revision += 1;
            (intent.changed_at, intent.unfiled_basis) = (now, Some(basis));
            intent.progress.attested = basis == Basis::Attested;
            intent.progress.doubt = None;
            intent.due_at = None;
        });
        if fill.is_some() {
            self.file_latest_step(key, fill.clone());
        }
        self.publish(key, fill);
        if was != state && !state.is_unsettled() {
            match self.loaded(key).kind {
                Kind::Amend => self.settle_amend(key, basis),
                Kind::Cancel => self.follow_up_cancel(key),
                Kind::Place | Kind::CancelAll => {}
            }
        }
        self.pursue_cancel(key);
    }

    fn file_latest_step(&mut self, key: IntentKey, fill: Option<Fill>) {
        let intent = self.loaded(key);
        if let Some(step) = intent.latest_step() {
            self.decided.steps.push((key, intent.revision, Step { fill, ..step }));
            self.change(key, |intent| intent.unfiled_basis = None);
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

fn market_of<'a>(catalog: &'a Catalog, key: IntentKey, route: &Route) -> Option<&'a Market> {
    catalog.tenant(key.tenant)?.markets.get(route.instrument.as_ref()?)
}
