//! Time passing, and everything that is not evidence (invariant 4). Nothing here ends a doubt.

use super::{Book, Evidence, Want};
use crate::{Basis, Intent, IntentKey, Journal, Kind, Permit, Refusal, State, Timestamp, VenueSignal};
use chrono::TimeDelta;

/// How often the sweep returns to an unsent intent that something is holding up.
const WHILE_BLOCKED: TimeDelta = TimeDelta::seconds(1);
const SIGNALS_KEPT: usize = 5;

/// It doubles with each epoch, or a backlog would make every command stale on arrival.
pub(super) fn claim_lease(epoch: u32) -> TimeDelta {
    TimeDelta::seconds(3) * (1 << epoch.saturating_sub(1).min(4))
}

fn query_pause(queries: u32) -> TimeDelta {
    TimeDelta::milliseconds(500) * (1 << queries.min(4))
}

/// Anything but a client's request that can move an intent.
#[derive(Clone, Debug)]
pub enum Signal {
    Evidence(Evidence),
    /// A query found nothing. The intent may still be on its way.
    NotFound {
        journal: Journal,
    },
    /// A send ended with no usable answer.
    SendInDoubt {
        why: String,
    },
    /// A query or a request for a fence ended with no usable answer.
    ProbeFailed {
        why: String,
    },
    /// An operator or the audit wants the venue asked now.
    Requery,
    /// The intent's `due_at` has come.
    Due,
    /// Postgres lost history, so whatever is unsettled may have been sent (invariant 12).
    HistoryLost,
}

impl Book {
    pub fn hear(&mut self, key: IntentKey, signal: &Signal) {
        if let Signal::Evidence(evidence) = signal {
            return self.weigh(key, evidence);
        }
        let Some(intent) = self.intent(key) else { return };
        let is_under_way = intent.state == State::Dispatching && intent.permit.is_some();
        match signal {
            Signal::Evidence(_) => {}
            Signal::NotFound { journal } => {
                let a_fence_would_count = intent.state == State::Unknown
                    && intent.permit.is_some_and(|permit| permit.journal.is_none_or(|ours| ours == *journal))
                    && self.venue_of(intent).is_some_and(|venue| venue.can_fence);
                if a_fence_would_count {
                    self.notify(key, Want::Fence);
                }
                self.note(key, "query: not found");
            }
            Signal::SendInDoubt { why } => {
                if is_under_way {
                    self.doubt(key, Basis::NoAnswer);
                }
                self.note(key, &format!("send: {why}"));
            }
            Signal::ProbeFailed { why } => self.note(key, why),
            Signal::Requery if intent.state == State::Unknown => self.probe(key),
            Signal::Requery if intent.is_unsent() || intent.kind == Kind::CancelAll => {}
            Signal::Requery => self.notify(key, Want::Query),
            Signal::Due => self.look_again(key),
            Signal::HistoryLost if intent.state.is_in_transit() && intent.kind != Kind::CancelAll => {
                let presumed =
                    Permit { at: self.moment.now, journal: self.venue_of(intent).and_then(|it| it.journal) };
                self.change(key, |intent| intent.permit = intent.permit.or(Some(presumed)));
                self.doubt(key, Basis::HistoryLost);
            }
            Signal::HistoryLost => {}
        }
    }

    fn look_again(&mut self, key: IntentKey) {
        self.change(key, |intent| intent.due_at = None);
        self.pursue_cancel(key);
        let intent = self.loaded(key);
        match (intent.state, intent.permit) {
            _ if intent.kind == Kind::CancelAll => self.pursue_cancel_all(key),
            (State::Received | State::Dispatching, None) => self.chase_unsent(key),
            (State::Received | State::Dispatching, Some(permit)) => {
                let overdue_at = permit.at + self.answer_timeout(intent);
                if self.moment.now >= overdue_at {
                    self.doubt(key, Basis::NoAnswer);
                } else {
                    self.change(key, |intent| intent.due_at = Some(overdue_at));
                }
            }
            (State::Unknown, _) => self.ask_again(key),
            _ => {}
        }
    }

    /// Kafka may have lost the intent's message, so a lapsed one is announced again (invariant 8).
    fn chase_unsent(&mut self, key: IntentKey) {
        let now = self.moment.now;
        let intent = self.loaded(key);
        if intent.deadline.is_some_and(|deadline| now > deadline) {
            if !self.reject_unsent(key, Refusal::Expired.because("It was still unsent at its deadline.")) {
                self.change(key, |intent| intent.due_at = Some(now + WHILE_BLOCKED));
            }
            return;
        }

        let is_barred = intent.kind != Kind::Cancel
            && (self.is_halted(key, &intent.route) || self.moment.capped.contains(&key.tenant));
        let link_up_since = self.venue_of(intent).and_then(|venue| venue.link_up_since);
        let lease = claim_lease(intent.claim_epoch());
        let lapses_at = link_up_since
            .filter(|_| !is_barred && self.may_judge(key, &intent.route))
            .map(|up| up.max(*intent.claims.last().unwrap_or(&intent.received_at)) + lease);
        let has_lapsed = lapses_at.is_some_and(|at| now >= at);
        let wanted_at = if has_lapsed { now + lease } else { lapses_at.unwrap_or(now + WHILE_BLOCKED) };
        let due_at = self.next_look_at_unsent(intent, wanted_at);
        self.change(key, |intent| intent.due_at = Some(due_at));
        if has_lapsed {
            self.notify(key, Want::Claim);
        }
    }

    /// The permit does not set a timer, so the sweep must be back before an answer could be overdue.
    pub(super) fn next_look_at_unsent(&self, intent: &Intent, wanted_at: Timestamp) -> Timestamp {
        let soonest = wanted_at.min(self.moment.now + self.answer_timeout(intent));
        intent.deadline.map_or(soonest, |deadline| soonest.min(deadline + TimeDelta::milliseconds(1)))
    }

    pub(super) fn answer_timeout(&self, intent: &Intent) -> TimeDelta {
        self.venue_of(intent).map_or(WHILE_BLOCKED, |venue| venue.answer_timeout)
    }

    fn doubt(&mut self, key: IntentKey, basis: Basis) {
        let intent = self.loaded(key);
        if intent.sampled_traceparent().is_none() {
            // Whoever is paged for this intent needs its trace, sampled or not.
            let own = format!("00-{0}-{0:.16}-", key.reference);
            let ids = intent.traceparent.as_ref().and_then(|clients| clients.get(..own.len()));
            let sampled = format!("{}01", ids.unwrap_or(&own));
            self.decided.newly_traced.push((key, ids.is_some()));
            self.change(key, |intent| intent.traceparent = Some(sampled));
        }
        self.advance(key, State::Unknown, basis, None);
        self.ask_again(key);
    }

    /// Queries are repeated for as long as it takes. Orders never are.
    fn ask_again(&mut self, key: IntentKey) {
        let now = self.moment.now;
        self.probe(key);
        self.change(key, |intent| {
            let doubt = intent.progress.doubt.get_or_insert_default();
            intent.due_at = Some(now + query_pause(doubt.queries));
            doubt.queries += 1;
        });
        let intent = self.loaded(key);
        if now - intent.changed_at >= self.answer_timeout(intent)
            && self.venue_of(intent).is_some_and(|venue| !venue.can_fence)
        {
            self.follow_up_cancel(key);
        }
    }

    fn probe(&mut self, key: IntentKey) {
        match self.venue_of(self.loaded(key)) {
            Some(venue) if venue.can_query => self.notify(key, Want::Query),
            Some(venue) if venue.can_fence => self.notify(key, Want::Fence),
            _ => {}
        }
    }

    /// Keeps a signal for the operator who gets the escalation. A repeat only renews its time.
    pub(super) fn note(&mut self, key: IntentKey, what: &str) {
        if self.loaded(key).state != State::Unknown {
            return;
        }
        let signal = VenueSignal { at: self.moment.now, what: what.chars().take(200).collect() };
        self.change(key, |intent| {
            let signals = &mut intent.progress.doubt.get_or_insert_default().signals;
            signals.retain(|earlier| earlier.what != signal.what);
            signals.push(signal);
            signals.drain(..signals.len().saturating_sub(SIGNALS_KEPT));
        });
    }
}
