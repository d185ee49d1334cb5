//! The invariants, judged against what the venues really did. Nothing here asks the `Decider`.

mod entries;
mod limits;
mod money;
mod replies;
mod settlement;
mod states;

pub use entries::EntrySums;

use domain::{BalanceKey, Decimal, Intent, IntentKey, Record, State};
use std::collections::{BTreeMap, BTreeSet};

/// What really happened.
#[derive(Default)]
pub struct Witness {
    /// Every version of each intent's record, in order.
    pub records: BTreeMap<IntentKey, Vec<Record>>,
    pub own_orders: BTreeSet<IntentKey>,
    /// The orders of which the ledger was given a wrong record, and those that still lack the right one.
    pub misreported: BTreeSet<IntentKey>,
    pub awaiting_repeat: BTreeSet<IntentKey>,
    /// The intents whose records a venue has lost.
    pub in_lost_journal: BTreeSet<IntentKey>,
    pub has_busts: bool,
    abandoned: BTreeSet<IntentKey>,
    has_lost_history: bool,
    fundings: BTreeMap<BalanceKey, Decimal>,
    arrived: BTreeSet<IntentKey>,
    /// The ids of which a request has been answered as newly recorded, and whether it was a submit.
    recorded: BTreeSet<(IntentKey, bool)>,
}

impl Witness {
    pub fn new(fundings: BTreeMap<BalanceKey, Decimal>) -> Self {
        Self { fundings, ..Self::default() }
    }

    /// An arrival that left no record may be followed by another, if its permit was lost.
    pub fn lose_history(&mut self) {
        self.has_lost_history = true;
        self.arrived.retain(|intent| self.records.contains_key(intent));
    }

    /// Whether the ledger has cause to doubt this order's record. Without the record of a bust or of a lost
    /// amend, an honest venue's figures do not add up either.
    fn may_dispute(&self, order: IntentKey) -> bool {
        self.misreported.contains(&order) || self.has_busts || self.has_lost_history
    }

    fn is_overfilled(&self, order: IntentKey) -> bool {
        self.records.get(&order).into_iter().flatten().any(|record| record.filled_quantity > record.quantity)
    }

    pub fn latest(&self, intent: IntentKey) -> Option<&Record> {
        self.records.get(&intent)?.last()
    }

    /// The venue's own copy of the version that the ledger says it has.
    fn acknowledged(&self, intent: &Intent) -> Option<&Record> {
        self.records.get(&intent.key)?.get(version(intent)? as usize - 1)
    }
}

/// An order that traded before it was rejected counts as canceled.
fn state_shown_by(record: &Record) -> State {
    let has_traded = record.filled_quantity.as_ref().is_some_and(Decimal::is_positive);
    let state = record.status.state();
    if state.is_negative() && has_traded { State::VenueConfirmedCanceled } else { state }
}

fn version(intent: &Intent) -> Option<u64> {
    intent.progress.acknowledgment.as_ref().map(|stated| stated.version)
}

fn reason(intent: &Intent) -> Option<&str> {
    intent.progress.reason.as_ref().map(|reason| reason.code.as_str())
}

fn is_covered(order: &Intent, cancel_all: &Intent) -> bool {
    let (asked, route) = (&cancel_all.route, &order.route);
    let matches = |asked: &Option<String>, actual| asked.is_none() || asked == actual;
    (order.kind, order.key.tenant) == (domain::Kind::Place, cancel_all.key.tenant)
        && matches(&asked.account, &route.account)
        && matches(&asked.instrument, &route.instrument)
        && matches(&asked.venue, &route.venue)
        && cancel_all
            .tag()
            .is_none_or(|tag| order.tag() == Some(tag) || (order.hash.is_some() && order.payload.is_none()))
        && order.seq < cancel_all.seq
}
