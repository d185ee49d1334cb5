//! Cancels that the ledger sees through by itself: those of a `cancel_all`, and one that overtook
//! its order (invariant 10).

use super::{Book, Request};
use crate::{
    AccountKey, Action, Basis, Canceling, Intent, IntentKey, Kind, Payload, PayloadHash, Reason, Refusal,
    State, Timestamp,
};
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
            && intent.seq < self.before_seq
            && intent.state.is_active()
    }
}

impl Intent {
    /// For a `cancel_all` that is still at work.
    pub fn coverage(&self) -> Option<Coverage> {
        (self.kind == Kind::CancelAll && self.state.is_unsettled()).then_some(())?;
        let instrument = self.route.instrument.clone();
        Some(Coverage {
            cancel_all: self.key,
            account: self.route.account_key?,
            instrument,
            before_seq: self.seq,
        })
    }
}

pub(super) fn canceled_before_send() -> Reason {
    Refusal::CanceledBeforeSend.because("It was canceled before it was sent.")
}

impl Book {
    /// For a new `cancel_all`, the orders to load before the request is answered.
    pub fn coverage_needed(&self, request: &Request) -> Option<Coverage> {
        let Action::CancelAll { instrument, .. } = request.action()? else { return None };
        self.intent(request.key).is_none().then_some(Coverage {
            cancel_all: request.key,
            account: request.account_key?,
            instrument: instrument.clone(),
            before_seq: i64::MAX,
        })
    }

    /// The store has an order that this `cancel_all` covers, whether or not it loaded it.
    pub fn load_unfinished(&mut self, cancel_all: IntentKey) {
        self.unfinished.insert(cancel_all);
    }

    /// Marks the covered orders that are loaded. The sweep comes back for the rest, and for the end.
    pub(super) fn pursue_cancel_all(&mut self, key: IntentKey) {
        let Some(coverage) = self.loaded(key).coverage() else { return };
        let unmarked = self.intents().filter(|order| coverage.includes(order) && !order.is_doomed());
        let mut unmarked: Vec<_> = unmarked.map(|order| (order.seq, order.key)).collect();
        unmarked.sort_unstable();
        for (_, order) in &unmarked {
            self.change(*order, |order| {
                order.progress.canceling.get_or_insert_default().expected_version = None
            });
            self.pursue_cancel(*order);
        }

        let intent = self.loaded(key);
        let is_done =
            !self.unfinished.contains(&key) && !self.intents().any(|order| coverage.includes(order));
        if is_done && self.may_judge(key, &intent.route) {
            self.advance(key, State::VenueConfirmedApplied, Basis::OrdersClosed, None);
        } else {
            let patience = if unmarked.is_empty() {
                (self.moment.now - intent.received_at) / 10
            } else {
                TimeDelta::zero()
            };
            let due_at = self.moment.now + patience.clamp(TimeDelta::milliseconds(1), TimeDelta::seconds(1));
            self.change(key, |intent| intent.due_at = Some(due_at));
        }
    }

    /// Takes the next step for an order that is to be canceled, if one is due.
    pub(super) fn pursue_cancel(&mut self, key: IntentKey) {
        let order = self.loaded(key);
        let Some(canceling) = order.progress.canceling.clone() else { return };
        if !order.state.is_active() {
            self.change(key, |order| order.progress.canceling = None);
        } else if order.is_unsent() {
            // If no verdict may be given yet, the mark keeps the permit away and the sweep returns.
            self.reject_unsent(key, canceled_before_send());
        } else if canceling.in_flight.is_some() || (canceling.attempts > 0 && !order.state.is_open()) {
            // The cancel's verdict, or the order's record, leads back here.
        } else if canceling.not_before > Some(self.moment.now) {
            self.change(key, |order| order.due_at = canceling.not_before);
        } else {
            self.issue_cancel(key, &canceling);
        }
    }

    fn issue_cancel(&mut self, order_key: IntentKey, canceling: &Canceling) {
        let order = self.loaded(order_key);
        let salt = &self.tenant(order_key).salt;
        let reference = salt.issued_cancel(order_key.reference, canceling.attempts, self.moment.now);
        let by_ref = || order_key.reference.to_string().parse().expect("hex digits are a valid id");
        let target = order.id.clone().unwrap_or_else(by_ref);
        let payload = Payload::from(Action::Cancel { target, expected_version: canceling.expected_version });
        let cancel = Intent {
            hash: Some(PayloadHash::of(&payload.canonical())),
            payload: Some(payload),
            route: order.route.clone(),
            target: Some(order_key.reference),
            ..self.blank(IntentKey { reference, ..order_key }, Kind::Cancel)
        };
        let attempt =
            Canceling { attempts: canceling.attempts + 1, in_flight: Some(reference), ..canceling.clone() };
        self.change(order_key, |order| order.progress.canceling = Some(attempt));
        self.receive(cancel);
    }

    /// Where the venue cannot fence, a lost cancel is never settled, so its order stops waiting for it.
    pub(super) fn stop_waiting_for(&mut self, cancel: IntentKey) {
        let Some(order) = self.loaded(cancel).target_key().and_then(|target| self.intent(target)) else {
            return;
        };
        let awaited = order.progress.canceling.as_ref().filter(|it| it.in_flight == Some(cancel.reference));
        if let Some(next) = awaited.map(|ours| ours.after_failure(self.moment.now)) {
            let order = order.key;
            self.change(order, |order| order.progress.canceling = Some(next));
            self.pursue_cancel(order);
        }
    }

    /// A cancel or amend has just got its verdict.
    pub(super) fn tell_target(&mut self, key: IntentKey) {
        let intent = self.loaded(key);
        let Some(order) = intent.target_key().and_then(|target| self.intent(target)) else { return };
        let order_key = order.key;
        if order.progress.amends.iter().any(|amend| amend.reference == key.reference) {
            return self
                .change(order_key, |order| order.progress.amends.retain(|it| it.reference != key.reference));
        }

        let Some(Action::Cancel { expected_version, .. }) = intent.payload.as_ref().map(|it| &it.action)
        else {
            return;
        };
        let rejection = intent.progress.reason.as_ref().filter(|_| intent.state == State::VenueRejected);
        let was_rejected_as = |code: &str| rejection.is_some_and(|reason| reason.code == code);
        let next = match &order.progress.canceling {
            Some(ours) if ours.in_flight == Some(key.reference) => {
                let is_moot = ours.expected_version.is_some() && was_rejected_as("version_mismatch");
                (!is_moot).then(|| ours.after_failure(self.moment.now))
            }
            _ if !was_rejected_as("unknown_target") => return,
            Some(_) if expected_version.is_some() => return,
            Some(ours) => Some(Canceling { expected_version: None, ..ours.clone() }),
            None => {
                Some(Canceling { expected_version: *expected_version, attempts: 1, ..Canceling::default() })
            }
        };
        self.change(order_key, |order| order.progress.canceling = next);
        self.pursue_cancel(order_key);
    }
}

impl Canceling {
    /// No pause after the first. Later ones back off, so a venue that keeps refusing causes no busy loop.
    fn after_failure(&self, now: Timestamp) -> Self {
        let pause = TimeDelta::milliseconds(500) * ((1 << self.attempts.saturating_sub(1).min(9)) - 1);
        Self { in_flight: None, not_before: Some(now + pause), ..self.clone() }
    }
}
