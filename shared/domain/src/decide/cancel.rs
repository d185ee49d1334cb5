//! Pursuing a cancel (invariant 10). When a client's cancel fails and its order can still trade, the ledger
//! issues cancels of its own, one at a time, until the order closes, the venue says that the cancel is moot, or
//! the client abandons it. A `cancel_all` uses the same pursuit for each order that it covers.

use super::{Decider, Request, Task};
use crate::{
    Action, Actor, Intent, IntentKey, Kind, Payload, PayloadHash, Reason, Ref, Refusal, State, Target,
    Timestamp,
};
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

/// How many failed cancels of one order are remembered, with a precondition and again without one.
const REQUESTS_KEPT: usize = 8;

/// The ledger issues cancels for this order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Canceling {
    /// The clients' cancels that have failed. A `cancel_all` cannot be abandoned, so it leaves this empty.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<CancelRequest>,
    /// The precondition of the next cancel.
    pub expected_version: Option<u64>,
    pub attempts: u32,
    pub in_flight: Option<Ref>,
    pub not_before: Option<Timestamp>,
    /// The venue has not seen the order, so another cancel is useless until the order's record comes.
    #[serde(skip_serializing_if = "crate::is_default")]
    pub awaits_order: bool,
    /// Who asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actor: Option<Actor>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CancelRequest {
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub expected_version: Option<u64>,
    pub received_at: Timestamp,
}

/// Why a cancel has not closed its order.
#[derive(Clone, Copy, PartialEq)]
enum Failure {
    /// It never took effect, or was refused for a reason that may pass.
    Lost,
    UnknownTarget,
    /// The venue applied it, and the order's own record has not followed yet.
    OrderRecordMissing,
    VersionMismatch,
    OrderClosed,
}

impl Failure {
    fn of(cancel: &Intent) -> Self {
        let code = cancel.progress.reason.as_ref().map_or("", |reason| &reason.code);
        let is = |known: &str| cancel.state == State::VenueRejected && code.eq_ignore_ascii_case(known);
        match cancel.state {
            State::VenueConfirmedApplied => Self::OrderRecordMissing,
            _ if is("unknown_target") => Self::UnknownTarget,
            _ if is("version_mismatch") => Self::VersionMismatch,
            _ if is("order_closed") => Self::OrderClosed,
            _ => Self::Lost,
        }
    }
}

impl Canceling {
    pub fn is_for_cancel_all(&self) -> bool {
        self.requests.is_empty() && self.expected_version.is_none()
    }

    /// `None` if no request is left.
    fn keeping(mut self, wanted: impl Fn(&CancelRequest) -> bool) -> Option<Self> {
        self.requests.retain(wanted);
        // `None` sorts first, so a cancel with no precondition wins.
        self.expected_version = self.requests.iter().map(|request| request.expected_version).min()?;
        Some(self)
    }

    fn with_request(mut self, request: CancelRequest) -> Option<Self> {
        let is_alike =
            |it: &CancelRequest| it.expected_version.is_some() == request.expected_version.is_some();
        let alike = Vec::from_iter(self.requests.iter().filter(|it| is_alike(it)).map(|it| it.reference));
        // The oldest stays, because the alert counts from its receipt.
        let dropped = (alike.len() >= REQUESTS_KEPT).then(|| alike[1]);
        self.requests.push(request);
        self.keeping(|it| Some(it.reference) != dropped)
    }

    /// The first retry goes at once. Later ones back off, so a venue that keeps refusing causes no busy loop.
    fn after(self, failure: Failure, now: Timestamp, answer_timeout: TimeDelta) -> Self {
        let mut pause = TimeDelta::milliseconds(500) * ((1 << self.attempts.saturating_sub(1).min(9)) - 1);
        if failure == Failure::OrderRecordMissing {
            pause = pause.max(answer_timeout);
        }
        let awaits_order = matches!(failure, Failure::UnknownTarget | Failure::OrderRecordMissing);
        Self { in_flight: None, not_before: Some(now + pause), awaits_order, ..self }
    }
}

pub(super) fn canceled_before_send() -> Reason {
    Refusal::CanceledBeforeSend.because("It was canceled before it was sent.")
}

impl Decider {
    /// Takes the next step for an order that is to be canceled, if one is due.
    pub(super) fn pursue_cancel(&mut self, key: IntentKey) {
        let order = self.loaded(key);
        let Some(canceling) = order.progress.canceling.clone() else { return };
        if !order.may_still_trade() {
            return self.change(key, |order| order.progress.canceling = None);
        }
        if !order.state.is_active() {
            // The pursuit goes on if the right record opens the order again.
            return;
        }
        if order.is_unsent() {
            // If no verdict may be given yet, the mark keeps the permit away and the sweep returns.
            self.stop_unsent(key, canceled_before_send(), canceling.actor);
            return;
        }
        // This runs again when the cancel in flight gets its verdict, and when the order gets a record.
        if canceling.in_flight.is_some() || (canceling.awaits_order && !order.state.is_open()) {
            return;
        }
        match canceling.not_before.filter(|at| *at > self.db.now) {
            Some(at) => {
                self.change(key, |order| order.due_at = Some(order.due_at.map_or(at, |due| due.min(at))))
            }
            None => self.issue_cancel(key, canceling),
        }
    }

    fn issue_cancel(&mut self, order_key: IntentKey, canceling: Canceling) {
        let order = self.loaded(order_key);
        let salt = &self.tenant(order_key).salt;
        let reference = salt.issued_cancel(order_key.reference, self.next_seq, self.db.now);
        let target = order.id.clone().map_or(Target::Ref(order_key.reference), Target::Id);
        let payload = Payload::from(Action::Cancel { target, expected_version: canceling.expected_version });
        let text = payload.canonical();
        let mut cancel = Intent {
            hash: Some(PayloadHash::of(&text)),
            payload_text: Some(text.into()),
            payload: Some(payload),
            route: order.route.clone(),
            target: Some(order_key.reference),
            actor: canceling.actor.clone(),
            ..self.blank(IntentKey { reference, ..order_key }, Kind::Cancel)
        };
        cancel.progress.contract = order.progress.contract;
        let attempt = Canceling { attempts: canceling.attempts + 1, in_flight: Some(reference), ..canceling };
        self.change(order_key, |order| order.progress.canceling = Some(attempt));
        self.receive(cancel);
    }

    /// The cancel has got its verdict, or has been UNKNOWN for so long that it may never get one.
    pub(super) fn follow_up_cancel(&mut self, key: IntentKey) {
        let cancel = self.loaded(key);
        let Some(Action::Cancel { expected_version, .. }) = cancel.payload.as_ref().map(|it| &it.action)
        else {
            return;
        };
        let Some(order) = cancel.target_key().and_then(|target| self.intent(target)) else { return };
        if !order.may_still_trade() {
            return;
        }
        let (order_key, failure) = (order.key, Failure::of(cancel));
        let after_failure = |it: Canceling| it.after(failure, self.db.now, self.answer_timeout(order));
        let is_moot = matches!(failure, Failure::VersionMismatch | Failure::OrderClosed);
        let is_clients = cancel.id.is_some();
        let starts_pursuit = is_clients
            && !is_moot
            && !cancel.progress.starts_no_pursuit
            && cancel.state != State::RejectedPreDispatch;

        // What the order's pursuit becomes: the next attempt if this was the ledger's own cancel, and one more request
        // to pursue if it was a client's.
        let next = match order.progress.canceling.clone() {
            Some(ours) if ours.in_flight == Some(key.reference) => match failure {
                _ if ours.is_for_cancel_all() => Some(after_failure(ours)),
                Failure::OrderClosed => None,
                Failure::VersionMismatch => {
                    after_failure(ours).keeping(|it| it.expected_version != *expected_version)
                }
                _ => Some(after_failure(ours)),
            },
            ours if !starts_pursuit => ours,
            Some(ours) if ours.is_for_cancel_all() => Some(ours),
            ours => {
                let first = || {
                    after_failure(Canceling {
                        attempts: 1,
                        actor: cancel.actor.clone(),
                        ..Canceling::default()
                    })
                };
                ours.unwrap_or_else(first).with_request(CancelRequest {
                    reference: key.reference,
                    expected_version: *expected_version,
                    received_at: cancel.received_at,
                })
            }
        };
        let has_missed_record = order.state.is_open()
            && matches!(failure, Failure::OrderClosed | Failure::OrderRecordMissing)
            && self.venue_of(order).is_some_and(|venue| venue.can_query);
        let is_changed = next != order.progress.canceling;

        if has_missed_record {
            self.notify(order_key, Task::Query);
        }
        if starts_pursuit {
            self.change(key, |cancel| cancel.progress.starts_no_pursuit = true);
        }
        if is_changed {
            self.change(order_key, |order| order.progress.canceling = next);
            self.pursue_cancel(order_key);
        }
    }

    /// The ledger's own cancel that must be loaded before this request is answered, since it may stop it.
    pub(super) fn retry_to_abandon(&self, request: &Request) -> Option<IntentKey> {
        if request.action().is_some() {
            return None;
        }
        let order = self.intent(self.intent(request.key)?.target_key()?)?;
        Some(IntentKey { reference: order.progress.canceling.as_ref()?.in_flight?, ..order.key })
    }

    /// Ends the pursuit of a cancel that may have been sent. False if that must wait, because it would take a
    /// verdict on an unsent retry, and none may be given just now.
    pub(super) fn abandon_cancel(&mut self, key: IntentKey) -> bool {
        let order = self.loaded(key).target_key().and_then(|target| self.intent(target));
        let is_ours = |it: &&Canceling| it.requests.iter().any(|request| request.reference == key.reference);
        if let Some(order) = order
            && let Some(ours) = order.progress.canceling.as_ref().filter(is_ours)
        {
            let (order_key, next) = (order.key, ours.clone().keeping(|it| it.reference != key.reference));
            let is_wanted = next.as_ref().is_some_and(|next| next.expected_version == ours.expected_version);
            let retry = ours.in_flight.and_then(|reference| self.intent(IntentKey { reference, ..key }));
            let unwanted = retry.filter(|retry| retry.is_unsent() && !is_wanted).map(|retry| retry.key);
            if unwanted.is_some() && !self.may_give_verdict(key, &order.route) {
                return false;
            }
            self.change(order_key, |order| order.progress.canceling = next);
            if let Some(retry) = unwanted {
                self.reject_unsent(retry, Refusal::Abandoned.because("The client abandoned the cancel."));
            }
        }
        if !self.loaded(key).progress.starts_no_pursuit {
            self.change(key, |cancel| cancel.progress.starts_no_pursuit = true);
        }
        true
    }
}
