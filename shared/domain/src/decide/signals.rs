//! Time passing, and everything that is not evidence (invariant 4). Nothing here ends a doubt.

use super::{Decider, Task};
use crate::{
    Catalog, Cause, Evidence, Intent, IntentKey, Journal, Kind, Refusal, State, Timestamp, TraceParent,
    Venue, VenueSignal,
};
use chrono::TimeDelta;

/// How often the sweep returns to an unsent intent that something is holding up.
const WHILE_BLOCKED: TimeDelta = TimeDelta::seconds(1);
const SIGNALS_KEPT: usize = 5;

/// How long an unsent intent's message is given before it is repeated.
pub(super) const REPEAT_AFTER: TimeDelta = TimeDelta::seconds(3);
/// The pause grows with the intent's age up to this, or a long backlog would keep the sweep from all else.
const LONGEST_PAUSE: TimeDelta = TimeDelta::seconds(30);
/// How long a timeout may take to come back through the `reports` topic. After that the topic is out of order and
/// not merely behind, and operators need to see the intent as UNKNOWN.
const LONGEST_LAG: TimeDelta = TimeDelta::minutes(2);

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
    /// PostgreSQL lost history, and the intent has been [presumed sent](Intent::presume_sent) (invariant 12).
    HistoryLost,
}

impl Intent {
    /// Why its venue cannot be asked about it just now.
    pub fn obstacle_to_query(&self, catalog: &Catalog) -> Option<&'static str> {
        if self.is_unsent() || self.state == State::RejectedPreDispatch || self.kind == Kind::CancelAll {
            return Some("it has not gone to the venue, so there is nothing to ask");
        }
        match catalog.venue_of(&self.route).filter(|venue| !venue.retired) {
            None => Some("its venue is retired"),
            Some(venue) if venue.link_up_since.is_none() => Some("the link to its venue is down"),
            Some(venue) if venue.can_query || (venue.can_fence && self.state == State::Unknown) => None,
            Some(_) => Some("its venue answers no queries; ask the venue's staff"),
        }
    }
}

impl Decider {
    pub fn apply(&mut self, key: IntentKey, signal: &Signal) {
        if let Signal::Evidence(evidence) = signal {
            return self.apply_evidence(key, evidence);
        }
        if self.needs_unreadable_row(key) {
            // Each of these signals is repeated by the sweep, so a replica that can read the row will act on it.
            if let Signal::Due = signal {
                self.decided.postponed.push((key, self.db.now + WHILE_BLOCKED));
            }
            return;
        }
        let Some(intent) = self.intent(key) else { return };
        let is_under_way = intent.state.is_in_transit() && intent.permit.is_some();
        match signal {
            Signal::Evidence(_) => {}
            Signal::NotFound { journal } => {
                let a_fence_would_count = intent.state == State::Unknown
                    && intent.permit.is_some_and(|permit| permit.journal.is_none_or(|ours| ours == *journal))
                    && self.venue_of(intent).is_some_and(|venue| venue.can_fence);
                if a_fence_would_count {
                    self.notify(key, Task::Fence);
                }
                self.note(key, "query: not found");
            }
            Signal::SendInDoubt { why } => {
                // A locked account's answer may have come, and been left out. The sweep repeats its timeout.
                if is_under_way && !self.is_locked(intent.route.account_key) {
                    self.doubt(key, Cause::NoAnswer);
                }
                self.note(key, &format!("send: {why}"));
            }
            Signal::ProbeFailed { why } => self.note(key, why),
            Signal::Requery if intent.state == State::Unknown => self.probe(key),
            Signal::Requery if intent.is_unsent() || intent.kind == Kind::CancelAll => {}
            Signal::Requery => self.notify(key, Task::Query),
            Signal::Due => self.on_timer(key),
            Signal::HistoryLost if is_under_way => self.doubt(key, Cause::HistoryLost),
            Signal::HistoryLost => {}
        }
    }

    fn on_timer(&mut self, key: IntentKey) {
        self.change(key, |intent| intent.due_at = None);
        self.pursue_cancel(key);
        let intent = self.loaded(key);
        match (intent.state, intent.permit) {
            _ if intent.kind == Kind::CancelAll => self.pursue_cancel_all(key),
            (State::Received | State::Dispatching, None) => self.follow_up_unsent(key),
            (State::Received | State::Dispatching, Some(permit)) => self.await_answer(key, permit.at),
            (State::Unknown, _) => self.probe_again(key),
            _ => {}
        }
    }

    /// The answer may have come, and be waiting in the `reports` topic. So the timeout takes the same way, and puts
    /// the intent in doubt only if it arrives with no answer ahead of it.
    fn await_answer(&mut self, key: IntentKey, sent_at: Timestamp) {
        let overdue_at = sent_at + self.answer_timeout(self.loaded(key));
        let overdue_by = self.db.now - overdue_at;
        if overdue_by >= LONGEST_LAG {
            return self.doubt(key, Cause::NoAnswer);
        }
        let mut due_at = overdue_at;
        if overdue_by >= TimeDelta::zero() {
            self.notify(key, Task::TimeOut);
            due_at = (self.db.now + overdue_by.max(REPEAT_AFTER)).min(overdue_at + LONGEST_LAG);
        }
        self.change(key, |intent| intent.due_at = Some(due_at));
    }

    /// Kafka may have lost the intent's message, so it is repeated (invariant 8). The epoch stays as it is: the
    /// command may only be waiting its turn, and a new claim would send it to the back (invariant 9).
    fn follow_up_unsent(&mut self, key: IntentKey) {
        let now = self.db.now;
        let intent = self.loaded(key);
        let venue = self.venue_of(intent);
        let refusal = if venue.is_some_and(|venue| venue.retired) {
            Some(Refusal::MarketNotEnabled.because("Its venue was retired before it was sent."))
        } else if let Some(feature) = venue.and_then(|venue| venue.lacks_feature_for(intent)) {
            Some(super::checks::unsupported(feature))
        } else {
            let has_expired = intent.deadline.is_some_and(|deadline| now > deadline);
            has_expired.then(|| Refusal::Expired.because("It was still unsent at its deadline."))
        };
        if let Some(reason) = refusal {
            if !self.reject_unsent(key, reason) {
                self.change(key, |intent| intent.due_at = Some(now + WHILE_BLOCKED));
            }
            return;
        }

        let is_halted = intent.kind != Kind::Cancel && self.db.catalog.is_halted(key.tenant, &intent.route);
        let link_up_since =
            venue.filter(|it| it.can_send(&self.db) && !is_halted).and_then(|it| it.link_up_since);
        let Some(link_up_since) = link_up_since else {
            let due_at =
                self.next_timer_of_unsent(intent, now + if is_halted { WHILE_BLOCKED } else { REPEAT_AFTER });
            // Its message may be dropped meanwhile, so it is repeated as soon as it can be sent again.
            return self
                .change(key, |intent| (intent.due_at, intent.progress.repeat_at) = (Some(due_at), None));
        };
        let waiting_since = link_up_since.max(*intent.claims.last().unwrap_or(&intent.received_at));
        let mut repeat_at = intent.progress.repeat_at.unwrap_or(waiting_since + REPEAT_AFTER);
        let task = if intent.state == State::Received { Task::Claim } else { Task::RepeatCommand };
        if now >= repeat_at {
            repeat_at = now + ((now - waiting_since) / 2).clamp(REPEAT_AFTER, LONGEST_PAUSE);
            self.notify(key, task);
        }
        let due_at = self.next_timer_of_unsent(self.loaded(key), repeat_at);
        self.change(key, |intent| {
            (intent.due_at, intent.progress.repeat_at) = (Some(due_at), Some(repeat_at))
        });
    }

    /// The permit does not set a timer, so the sweep must be back before an answer could be overdue. For an intent
    /// that has waited long it may be later, since an adapter that is alive reports its own timeouts.
    pub(super) fn next_timer_of_unsent(&self, intent: &Intent, wanted_at: Timestamp) -> Timestamp {
        let pause =
            ((self.db.now - intent.received_at) / 4).min(LONGEST_PAUSE).max(self.answer_timeout(intent));
        let soonest = wanted_at.min(self.db.now + pause);
        intent.deadline.map_or(soonest, |deadline| soonest.min(deadline + TimeDelta::milliseconds(1)))
    }

    pub(super) fn answer_timeout(&self, intent: &Intent) -> TimeDelta {
        self.venue_of(intent).map_or(WHILE_BLOCKED, |venue| venue.answer_timeout)
    }

    fn doubt(&mut self, key: IntentKey, cause: Cause) {
        let intent = self.loaded(key);
        if intent.sampled_traceparent().is_none() {
            // Whoever is paged for this intent needs its trace, sampled or not.
            let clients = intent.traceparent;
            let mut trace = clients.unwrap_or(TraceParent::of(key.reference));
            trace.is_sampled = true;
            self.decided.newly_traced.push((key, clients.is_some()));
            self.change(key, |intent| intent.traceparent = Some(trace));
        }
        self.advance(key, State::Unknown, cause, None);
        self.probe_again(key);
    }

    /// Queries are repeated for as long as it takes. Orders never are.
    fn probe_again(&mut self, key: IntentKey) {
        let now = self.db.now;
        self.probe(key);
        self.change(key, |intent| {
            let doubt = intent.progress.doubt.get_or_insert_default();
            intent.due_at = Some(now + query_pause(doubt.queries));
            doubt.queries += 1;
        });
        let intent = self.loaded(key);
        // A fence usually settles a lost cancel, so at a venue that can fence it is given until its escalation.
        let wait = |venue: &Venue| if venue.can_fence { venue.escalate_after } else { venue.answer_timeout };
        if self.venue_of(intent).is_some_and(|venue| now - intent.changed_at >= wait(venue)) {
            self.follow_up_cancel(key);
        }
    }

    fn probe(&mut self, key: IntentKey) {
        match self.venue_of(self.loaded(key)) {
            Some(venue) if venue.can_query => self.notify(key, Task::Query),
            Some(venue) if venue.can_fence => self.notify(key, Task::Fence),
            _ => {}
        }
    }

    /// Keeps a signal for the operator who gets the escalation. A repeat only renews its time.
    pub(super) fn note(&mut self, key: IntentKey, what: &str) {
        if self.loaded(key).state != State::Unknown {
            return;
        }
        let signal = VenueSignal { at: self.db.now, what: what.chars().take(200).collect() };
        self.change(key, |intent| {
            let signals = &mut intent.progress.doubt.get_or_insert_default().signals;
            signals.retain(|earlier| earlier.what != signal.what);
            signals.push(signal);
            signals.drain(..signals.len().saturating_sub(SIGNALS_KEPT));
        });
    }
}
