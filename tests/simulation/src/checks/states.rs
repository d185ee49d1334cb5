//! At most one send, no verdict without evidence, and no step backwards (invariants 3 to 6).

use super::{is_covered, state_shown_by, version};
use crate::clients::ID_PREFIX;
use crate::setup::{Exchange, MEMBER};
use crate::world::World;
use domain::State::*;
use domain::{Decided, IncidentKind, Intent, IntentKey, Kind};
use protocol::venue::Outcome;
use reference_venue::engine::Engine;

impl World<'_> {
    pub fn check_arrival(&mut self, key: IntentKey, outcome: Outcome) {
        self.tally.arrivals += 1;
        // A permit that was lost may be given again, but the venue must act on one arrival only.
        let is_refused = matches!(outcome, Outcome::Void | Outcome::Fenced);
        if !(is_refused && self.witness.has_lost_history) {
            assert!(self.witness.arrived.insert(key), "invariant 3: {} arrived twice", self.name(key));
        }
        if let Some(Intent { state, .. }) = self.db.intents.get(&key) {
            assert!(
                is_refused || state.is_unsettled(),
                "invariant 4: {} was {state}, and arrived",
                self.name(key)
            );
        }
    }

    /// Before the write, while the tables still show where each intent comes from.
    pub fn check_transitions(&self, decided: &Decided) {
        let mut entries = Vec::from_iter(decided.intents.values());
        entries.sort_unstable_by_key(|entry| entry.intent.seq);
        for after in entries.into_iter().map(|entry| &entry.intent) {
            let before = self.db.intents.get(&after.key);
            if let Some(before) = before {
                self.check_progress(before, after);
            }
            if before.is_none_or(|before| (before.state, before.revision) != (after.state, after.revision)) {
                self.check_evidence(after);
                let is_published = decided.changes.iter().any(|change| {
                    (change.reference, change.revision, change.state)
                        == (after.key.reference, after.revision, after.state)
                });
                assert!(
                    is_published || after.state.is_in_transit(),
                    "{} changed with no event",
                    self.name(after.key)
                );
            }
        }
        for reason in decided.changes.iter().filter_map(|change| change.reason.as_ref()) {
            assert!(!reason.message.contains(ID_PREFIX), "invariant 11: an event says {reason:?}");
        }
        let has_lost = self.witness.has_lost_history;
        assert!(has_lost || !decided.history_lost, "the ledger believes that it lost history");
        for incident in &decided.incidents {
            let order = incident
                .tenant
                .zip(incident.reference)
                .map(|(tenant, reference)| IntentKey { tenant, reference });
            let is_due = order.is_some_and(|order| match incident.kind {
                IncidentKind::OrderAdopted => has_lost || self.witness.own_orders.contains(&order),
                IncidentKind::RecordConflict => {
                    self.witness.may_dispute(order) || self.witness.is_overfilled(order)
                }
                IncidentKind::VerdictOverruled => self.witness.misreported.contains(&order),
                _ => false,
            });
            assert!(is_due, "a healthy venue caused {incident:?}");
        }
    }

    fn check_progress(&self, before: &Intent, after: &Intent) {
        let name = || self.name(after.key);
        let is_newer = version(after) > version(before);
        let is_forwards = match (before.state, after.state) {
            (from, to) if from == to => true,
            (_, Received | Dispatching) => false,
            (Received | Dispatching, RejectedPreDispatch) => before.permit.is_none(),
            (_, RejectedPreDispatch) => false,
            (Received | Dispatching | Unknown, _) => true,
            (VenueConfirmedLive | VenueConfirmedPartial, to) => {
                is_newer && !to.is_unsettled() && to != NotAcceptedFenced
            }
            // A misreported rejection hid the order's fills.
            (VenueRejected, VenueConfirmedCanceled) => self.witness.misreported.contains(&after.key),
            // By a busted trade.
            (VenueConfirmedFilled, VenueConfirmedCanceled) => is_newer,
            _ => false,
        };
        assert!(is_forwards, "invariant 5: {} went from {} to {}", name(), before.state, after.state);
        assert!(version(after) >= version(before), "invariant 6: {} went back a version", name());
        assert!(after.revision >= before.revision, "{} went back a revision", name());
        assert!(after.hash == before.hash, "invariant 1: {} changed its hash", name());
        let permit = |intent: &Intent| intent.permit.map(|permit| permit.at);
        assert!(
            permit(before).is_none() || permit(before) == permit(after),
            "invariant 3: {} lost its permit",
            name()
        );
    }

    fn check_evidence(&self, intent: &Intent) {
        let is_proven = match intent.state {
            Received | Dispatching | Unknown => version(intent).is_none(),
            RejectedPreDispatch => {
                let is_synced = |venue: usize| self.db.venues[venue].synced_boot == Some(self.db.boot);
                let venue = intent.route.venue.as_ref().and_then(|name| self.db.venue_named(name));
                intent.permit.is_none()
                    && !self.witness.records.contains_key(&intent.key)
                    && self.db.intact
                    && venue.is_none_or(is_synced)
            }
            NotAcceptedFenced => self.db.venue_of(intent.key).is_some_and(|venue| {
                let tenant = &self.db.tenant(intent.key.tenant).name;
                let Exchange { engine, lost, .. } = &self.exchanges[venue];
                let is_fenced = |engine: &Engine| {
                    engine.query(MEMBER, tenant, intent.key.reference).outcome == Outcome::Fenced
                };
                lost.iter().chain([engine]).any(is_fenced) && !self.witness.records.contains_key(&intent.key)
            }),
            VenueConfirmedApplied if intent.kind == Kind::CancelAll => {
                let is_open = |order: &Intent| {
                    self.witness.latest(order.key).is_some_and(|it| it.status.state().is_open())
                };
                !self.db.intents.values().any(|order| is_covered(order, intent) && is_open(order))
            }
            state => self.witness.acknowledged(intent).is_some_and(|record| {
                state_shown_by(record) == state || (record.status.state() == state && intent.is_disputed())
            }),
        };
        assert!(is_proven, "invariant 4: {} is {} without evidence", self.name(intent.key), intent.state);
        let has_reason = intent.progress.reason.is_some();
        let was_closed_by_venue =
            self.witness.acknowledged(intent).is_some_and(|record| record.reason.is_some());
        assert!(
            has_reason == (intent.state.is_negative() || was_closed_by_venue),
            "{} has the wrong reason",
            self.name(intent.key)
        );
    }

    pub fn check_tables(&self, decided: &Decided) {
        for intent in self.db.intents.values() {
            let name = || self.name(intent.key);
            if intent.state.is_unsettled() {
                let has_timer =
                    |due_at| self.db.timers.iter().any(|(at, key)| *key == intent.key && *at >= due_at);
                assert!(
                    intent.due_at.is_some_and(has_timer),
                    "invariant 8: the sweep will not find {}",
                    name()
                );
            } else if (intent.kind, intent.state) == (Kind::CancelAll, VenueConfirmedApplied) {
                // An order from lost history counts as older than any `cancel_all` that is still at work.
                let was_known = |order: &Intent| order.received_at <= intent.changed_at;
                let may_trade =
                    |order: &Intent| order.state.is_active() && was_known(order) && is_covered(order, intent);
                assert!(!self.db.intents.values().any(may_trade), "{} left an order behind", name());
            }
        }
        let has_moved = !decided.changes.is_empty() || !decided.postings.balances.is_empty();
        if has_moved || decided.intents.values().any(|entry| entry.is_new) {
            self.check_money();
        }
    }
}
