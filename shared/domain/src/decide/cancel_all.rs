//! `cancel_all`: marks each order that it covers for cancellation, and ends when all of them are closed.

use super::{Decider, Request};
use crate::{AccountKey, Action, Cause, Intent, IntentKey, Kind, State};
use chrono::TimeDelta;

/// The orders that a `cancel_all` is about.
#[derive(Clone, Debug)]
pub struct Coverage {
    pub cancel_all: IntentKey,
    pub account: AccountKey,
    pub instrument: Option<String>,
    pub before_seq: i64,
}

impl Coverage {
    pub fn includes(&self, intent: &Intent) -> bool {
        (intent.kind, intent.key.tenant) == (Kind::Place, self.cancel_all.tenant)
            && intent.route.account_key == Some(self.account)
            && (self.instrument.is_none() || self.instrument == intent.route.instrument)
            && (intent.seq < self.before_seq || intent.is_recovered())
            && intent.state.is_active()
    }
}

impl Intent {
    /// The ledger sent it, forgot it with lost history, and has adopted it since. It is older than its `seq` says.
    fn is_recovered(&self) -> bool {
        self.hash.is_some() && self.claims.is_empty() && self.progress.acknowledgment.is_some()
    }

    /// For a `cancel_all` that is still at work.
    pub fn coverage(&self) -> Option<Coverage> {
        if self.kind != Kind::CancelAll || !self.state.is_unsettled() {
            return None;
        }
        let instrument = self.route.instrument.clone();
        Some(Coverage {
            cancel_all: self.key,
            account: self.route.account_key?,
            instrument,
            before_seq: self.seq,
        })
    }
}

impl Decider {
    /// For a new `cancel_all`, the orders to load before the request is answered.
    pub(super) fn coverage_needed(&self, request: &Request) -> Option<Coverage> {
        let Action::CancelAll { instrument, .. } = request.action()? else { return None };
        self.intent(request.key).is_none().then_some(Coverage {
            cancel_all: request.key,
            account: request.account_key?,
            instrument: instrument.clone(),
            before_seq: i64::MAX,
        })
    }

    /// Marks the covered orders that are loaded. The sweep comes back for the rest, and for the end.
    pub(super) fn pursue_cancel_all(&mut self, key: IntentKey) {
        let Some(coverage) = self.loaded(key).coverage() else { return };
        let unmarked =
            self.intents().filter(|order| coverage.includes(order) && !order.is_cancel_requested());
        let mut unmarked: Vec<_> = unmarked.map(|order| (order.seq, order.key)).collect();
        unmarked.sort_unstable();
        for (_, order) in &unmarked {
            self.change(*order, |order| {
                // It takes over from any client's cancel, and does not wait out that one's back-off.
                let canceling = order.progress.canceling.get_or_insert_default();
                (canceling.requests, canceling.expected_version, canceling.not_before) = Default::default();
            });
            self.pursue_cancel(*order);
        }

        let intent = self.loaded(key);
        let is_done =
            !self.unfinished.contains(&key) && !self.intents().any(|order| coverage.includes(order));
        if is_done && self.may_give_verdict(key, &intent.route) {
            self.advance(key, State::VenueConfirmedApplied, Cause::OrdersClosed, None);
        } else {
            let pause =
                if unmarked.is_empty() { (self.db.now - intent.received_at) / 10 } else { TimeDelta::zero() };
            let due_at = self.db.now + pause.clamp(TimeDelta::milliseconds(1), TimeDelta::seconds(1));
            self.change(key, |intent| intent.due_at = Some(due_at));
        }
    }
}
