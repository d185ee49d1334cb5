//! Applies evidence: a venue's record or its confirmed fence. Only these end a doubt (invariants 4, 5 and 6).

use super::booking::Rank;
use super::{Decider, Task};
use crate::{
    Cause, DbState, Evidence, Incident, IncidentKind, Intent, IntentKey, Kind, Proof, Reason, Record,
    RecordStatus, Source, State,
};
use std::fmt::Display;

/// One record on its way into the ledger.
#[derive(Clone, Copy)]
pub(super) struct Arrival<'a> {
    pub key: IntentKey,
    pub record: &'a Record,
    pub evidence: &'a Evidence,
}

impl Arrival<'_> {
    pub fn incident(self, kind: IncidentKind, cause: impl Display, detail: impl Into<String>) -> Incident {
        let whole = serde_json::to_string(self.record).expect("a record serializes");
        Incident::at_venue(kind, &self.evidence.venue, cause, detail).about(self.key).with_evidence(whole)
    }

    pub fn conflict(self, cause: impl Display, detail: impl Into<String>) -> Incident {
        self.incident(IncidentKind::RecordConflict, cause, detail)
    }

    pub fn is_attested(self) -> bool {
        self.evidence.source == Source::Attested
    }
}

impl Record {
    /// For a record that the ledger has no row for. Only a ledger gives an intent a payload hash, so a ledger sent it.
    /// A restored backup looks like a restart, and such a record during the resync is what tells the two apart.
    pub(crate) fn proves_lost_history(&self, venue: &str, db: &DbState) -> bool {
        self.payload_hash.is_some()
            && db.catalog.venue(venue).is_some_and(|venue| venue.is_unchecked_since_restart(db))
    }
}

impl Evidence {
    /// For evidence that cannot be booked. The incident keeps the record. The audit, or the queries about an UNKNOWN
    /// intent, will fetch the latest version again, with the order's totals.
    pub fn set_aside(&self, key: IntentKey, why: impl Display) -> Incident {
        let record = self.proof.record();
        let version = record.map_or(0, |record| record.version);
        let detail = format!("A record was set aside, because {why}.");
        let incident =
            Incident::at_venue(IncidentKind::RecordUnreadable, &self.venue, version, detail).about(key);
        Incident { evidence: record.and_then(|record| serde_json::to_string(record).ok()), ..incident }
    }
}

impl Decider {
    fn concerns_locked_account(&self, key: IntentKey, evidence: &Evidence) -> bool {
        let stated =
            || Some(self.db.catalog.tenant(key.tenant)?.salt.account(&evidence.proof.record()?.account));
        !self.obstacles.locked_accounts.is_empty()
            && self.is_locked(self.intent(key).and_then(|intent| intent.route.account_key).or_else(stated))
    }

    pub(super) fn apply_evidence(&mut self, key: IntentKey, evidence: &Evidence) {
        if self.concerns_locked_account(key, evidence) {
            self.decided.deferred_venues.insert(evidence.venue.clone());
            return;
        }
        if self.needs_unreadable_row(key)
            || evidence.records(key).any(|(key, _)| self.needs_unreadable_row(key))
        {
            if self
                .db
                .catalog
                .venue(&evidence.venue)
                .is_some_and(|venue| venue.is_unchecked_since_restart(&self.db))
            {
                // This record may be the only sign that the restart was a restore, and it cannot be checked.
                self.lose_history();
            }
            return self.open_incident(evidence.set_aside(key, "this release cannot read the intent's row"));
        }
        match evidence.proof {
            Proof::Fence => self.fence(key, evidence),
            Proof::Record(_) => {
                for (key, record) in evidence.records(key) {
                    self.record(Arrival { key, record, evidence });
                }
            }
        }
    }

    fn fence(&mut self, key: IntentKey, evidence: &Evidence) {
        let is_there = |intent: &&Intent| intent.route.venue.as_ref() == Some(&evidence.venue);
        let in_doubt = self.intent(key).filter(is_there).filter(|intent| intent.state.is_unsettled());
        let Some(permit) = in_doubt.and_then(|intent| intent.permit) else { return };
        // A new journal knows nothing of what the old one accepted, so its fence proves nothing about an
        // earlier send. Operators attest the venue's word about both journals.
        if evidence.source != Source::Attested && permit.journal.is_some_and(|ours| ours != evidence.journal)
        {
            return self.note(key, "fenced by another journal, which proves nothing");
        }
        let message = "The venue has no record of it, and will refuse it if it arrives.".into();
        let reason = Reason { code: "fenced".into(), message };
        self.advance(key, State::NotAcceptedFenced, Cause::Fence(evidence.source), Some(reason));
    }

    fn record(&mut self, arrival: Arrival) {
        let Arrival { key, record, evidence } = arrival;
        if self.intent(key).is_none() && record.proves_lost_history(&evidence.venue, &self.db) {
            self.lose_history();
        }
        if let Err(incident) = self.check_source(arrival) {
            return self.open_incident(*incident);
        }
        match self.intent(key) {
            None => self.adopt(arrival),
            Some(intent) if intent.is_unsent() => self.lose_history(),
            Some(_) => {}
        }

        let intent = self.loaded(key);
        // Over FIX, a lost cancel or amend is rejected once its order has closed, which can be after operators have
        // fenced it. Both say that it had no effect, so the verdict that the client was given stands.
        let is_fenced_by_operators = intent.state == State::NotAcceptedFenced && intent.progress.attested;
        let refuses_a_change = record.status == RecordStatus::Rejected && intent.kind != Kind::Place;
        if is_fenced_by_operators && refuses_a_change && !arrival.is_attested() {
            return;
        }
        let is_other_content =
            record.payload_hash.zip(intent.hash).is_some_and(|(theirs, ours)| theirs != ours);
        let (kind, route) = if is_other_content { self.as_stated(arrival) } else { self.as_sent(arrival) };
        if record.kind != kind {
            let detail = format!(
                "The record's `kind` is {}, and the intent's is {kind}. It is not booked.",
                record.kind
            );
            return self.open_incident(arrival.conflict("kind", detail));
        }
        let subject = self.subject(arrival, &route, is_other_content);
        if is_other_content {
            self.open_incident(arrival.conflict("hash", "The venue holds other content under this ref."));
        }

        let rank = self.rank(arrival, subject);
        if rank == Rank::Rival && !self.rival_wins(arrival, subject) {
            return;
        }
        if matches!(rank, Rank::Highest | Rank::Rival) {
            let keeps_route = is_other_content && !subject.is_bookable() && kind == self.loaded(key).kind;
            let (kind, route) = if keeps_route { self.as_sent(arrival) } else { (kind, route) };
            self.set_route(key, kind, route);
        }
        self.book(arrival, subject, rank);

        // A venue that can fence answers the cancel of an order that it has not seen by fencing the order.
        // But a venue may also just leave `target` out, so the order's hold waits for the fence itself.
        if (record.kind, record.status, rank) == (Kind::Cancel, RecordStatus::Applied, Rank::Highest)
            && record.target.is_none()
            && self.db.catalog.venue(&evidence.venue).is_some_and(|venue| venue.can_fence)
            && let Some(order) = self.loaded(key).target_key().and_then(|target| self.intent(target))
            && order.state.is_unsettled()
            && order.permit.is_some()
        {
            self.notify(order.key, Task::Fence);
        }
    }

    fn check_source(&self, arrival: Arrival) -> Result<(), Box<Incident>> {
        let Arrival { key, record, evidence } = arrival;
        let Some(tenant) = self.db.catalog.tenant(key.tenant).filter(|tenant| tenant.name == record.tenant)
        else {
            return Err(arrival.conflict("tenant", "The record names another tenant.").into());
        };
        let is_its_venue = match self.intent(key).and_then(|intent| intent.route.venue.as_ref()) {
            Some(venue) => *venue == evidence.venue,
            None => tenant.trades_at(&evidence.venue),
        };
        if !is_its_venue {
            return Err(arrival
                .conflict("venue", "The record comes from a venue that it was not sent to.")
                .into());
        }
        Ok(())
    }

    /// Takes on an intent that only the venue knows.
    fn adopt(&mut self, arrival: Arrival) {
        let Arrival { key, record, .. } = arrival;
        let target = record.target.as_ref().map(|target| target.reference);
        self.insert(Intent { hash: record.payload_hash, target, ..self.blank(key, record.kind) });
        if record.kind == Kind::Place {
            self.open_incident(arrival.incident(
                IncidentKind::OrderAdopted,
                "",
                "Only the venue knew this order.",
            ));
        }
        // Only a ledger gives an intent a payload hash, so this one sent it and has lost the row.
        if record.payload_hash.is_some() {
            // It was received before any `cancel_all` that is at work now. A number far below all others
            // makes each of them cover it.
            self.change(key, |intent| intent.seq += i64::MIN / 2);
        }
    }

    /// A venue has a record of an intent that PostgreSQL has no permit for (invariant 12).
    pub fn lose_history(&mut self) {
        self.decided.history_lost = true;
        self.db.intact = false;
    }
}
