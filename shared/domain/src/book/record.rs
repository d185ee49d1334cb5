//! Evidence: a venue's record or its confirmed fence. Only these end a doubt (invariants 4, 5 and 6).

use super::Book;
use crate::{
    Basis, Fill, Incident, IncidentKind, Intent, IntentKey, Journal, Kind, Reason, Record, RecordStatus,
    Route, State, Step,
};
use std::cmp::Ordering;
use std::fmt::Display;

#[derive(Clone, Debug)]
pub struct Evidence {
    pub venue: String,
    pub journal: Journal,
    pub basis: Basis,
    /// A record that has passed [`Record::check`]; `None` is a confirmed fence.
    pub record: Option<Box<Record>>,
}

impl Evidence {
    /// The records in it, a target's before that of its cancel or amend.
    pub fn records(&self, key: IntentKey) -> impl Iterator<Item = (IntentKey, &Record)> {
        let own = self.record.as_deref();
        let target = own.and_then(|record| record.target.as_deref());
        target
            .into_iter()
            .chain(own)
            .map(move |record| (IntentKey { reference: record.reference, ..key }, record))
    }
}

/// How a record stands to the one that the ledger has.
enum Standing {
    News,
    Old,
    Contradiction,
}

impl Book {
    pub(super) fn weigh(&mut self, key: IntentKey, evidence: &Evidence) {
        if evidence.record.is_none() {
            self.fence(key, evidence);
        }
        for (key, record) in evidence.records(key) {
            self.record(key, record, evidence);
        }
    }

    fn fence(&mut self, key: IntentKey, evidence: &Evidence) {
        let is_there = |intent: &&Intent| intent.route.venue.as_ref() == Some(&evidence.venue);
        let in_doubt = self.intent(key).filter(is_there).filter(|intent| intent.state.is_unsettled());
        let Some(permit) = in_doubt.and_then(|intent| intent.permit) else { return };
        // A new journal knows nothing of what the old one accepted. People may vouch for either.
        if evidence.basis != Basis::Attested && permit.journal.is_some_and(|ours| ours != evidence.journal) {
            return self.note(key, "fenced by another journal, which proves nothing");
        }
        let basis = if evidence.basis == Basis::Attested { Basis::Attested } else { Basis::VenueFence };
        let message = "The venue has no record of it, and will refuse it if it arrives.".into();
        self.advance(key, State::NotAcceptedFenced, basis, Some(Reason { code: "fenced".into(), message }));
    }

    fn record(&mut self, key: IntentKey, record: &Record, evidence: &Evidence) {
        let incident = |kind, cause: &dyn Display, detail: &str| {
            let whole = serde_json::to_string(record).expect("a record serializes");
            Incident::at_venue(kind, &evidence.venue, cause, detail).about(key).with_evidence(whole)
        };
        let conflict = |cause: &dyn Display, detail| incident(IncidentKind::RecordConflict, cause, detail);

        if self.catalog.tenant(key.tenant).is_none_or(|tenant| tenant.name != record.tenant) {
            return self.open_incident(conflict(&"tenant", "The record names another tenant."));
        }
        let bound_to = self.intent(key).and_then(|intent| intent.route.venue.as_ref());
        if !bound_to
            .map_or_else(|| self.tenant(key).trades_at(&evidence.venue), |venue| *venue == evidence.venue)
        {
            return self
                .open_incident(conflict(&"venue", "The record comes from a venue that it was not sent to."));
        }
        let is_adopted = self.intent(key).is_none();
        if is_adopted {
            let target = record.target.as_ref().map(|target| target.reference);
            self.insert(Intent { hash: record.payload_hash, target, ..self.blank(key, record.kind) });
            if record.payload_hash.is_some() {
                // The ledger sent it in a past that it has lost, so any `cancel_all` at work now covers it.
                self.change(key, |intent| intent.seq += i64::MIN / 2);
            }
            if record.kind == Kind::Place {
                self.open_incident(incident(
                    IncidentKind::OrderAdopted,
                    &"",
                    "Only the venue knew this order.",
                ));
            }
        }

        let intent = self.loaded(key);
        let (was_unsent, was, was_attested) =
            (intent.is_unsent() && !is_adopted, intent.state, intent.progress.attested);
        let is_ours =
            record.payload_hash.is_none() || intent.hash.is_none() || intent.hash == record.payload_hash;
        let standing = self.standing(intent, record, evidence);
        if !is_ours {
            self.open_incident(conflict(&"hash", "The venue holds other content under this ref."));
        } else if let Standing::Contradiction = standing {
            self.open_incident(conflict(
                &record.version,
                "The record contradicts the one that the ledger has.",
            ));
        }
        match standing {
            Standing::News => {}
            // The venue's own word outranks what people reported of it.
            Standing::Contradiction if was_attested => {}
            Standing::Contradiction => return,
            Standing::Old => return self.keep_late_fill(key, record, evidence),
        }

        if was.is_negative() && was != record.status.state() {
            let detail =
                format!("The client may have been told {was}, and the venue says {}.", record.status);
            self.open_incident(incident(IncidentKind::VerdictOverruled, &was, &detail));
        }
        self.decided.history_lost |= was_unsent;
        self.moment.intact &= !was_unsent;
        self.follow_route(key, record, evidence);

        let fill = self.new_fill(key, record, evidence);
        let unexplained = || Reason { code: "rejected".into(), message: "The venue gave no reason.".into() };
        let reason = (record.status == RecordStatus::Rejected)
            .then(|| record.reason.clone().unwrap_or_else(unexplained));
        self.advance_with(key, record.status.state(), evidence.basis, fill, |intent| {
            intent.progress.acknowledgment = Some(record.acknowledgment());
            intent.progress.journal = Some(evidence.journal);
            intent.progress.reason = reason;
        });

        // A venue that can fence answers a cancel of an order that it has not seen by fencing the order.
        if (record.kind, record.status, is_ours) == (Kind::Cancel, RecordStatus::Applied, true)
            && record.target.is_none()
            && self.catalog.venue(&evidence.venue).is_some_and(|venue| venue.can_fence)
            && let Some(order) = self.loaded(key).target_key()
        {
            self.fence(order, evidence);
        }
    }

    fn standing(&self, intent: &Intent, record: &Record, evidence: &Evidence) -> Standing {
        let Some(known) = &intent.progress.acknowledgment else { return Standing::News };
        let state = record.status.state();
        if intent.progress.journal != Some(evidence.journal) {
            let is_current =
                self.venue_of(intent).is_some_and(|venue| venue.journal == Some(evidence.journal));
            return if is_current && intent.state.is_open() && !state.is_open() {
                Standing::News
            } else {
                Standing::Old
            };
        }
        let outranks_people = intent.progress.attested && evidence.basis != Basis::Attested;
        let goes_further =
            record.filled_quantity > known.filled_quantity || (intent.state.is_open() && !state.is_open());
        match record.version.cmp(&known.version) {
            // People can mistype a version, and that must not hide what the venue goes on to do.
            Ordering::Less if outranks_people && goes_further => Standing::Contradiction,
            Ordering::Less => Standing::Old,
            Ordering::Equal if state == intent.state && known.has_figures_of(&record.acknowledgment()) => {
                Standing::Old
            }
            // A refusal of a second arrival says nothing about the first, whichever is heard of first.
            Ordering::Equal if intent.state.is_negative() && !state.is_negative() => Standing::News,
            Ordering::Equal => Standing::Contradiction,
            Ordering::Greater if state.is_negative() && !intent.state.is_negative() => {
                Standing::Contradiction
            }
            Ordering::Greater => Standing::News,
        }
    }

    /// Money moves in the account and market that the venue names.
    fn follow_route(&mut self, key: IntentKey, record: &Record, evidence: &Evidence) {
        let intent = self.loaded(key);
        let ours = &intent.route;
        let side = record.side.or(ours.side);
        let agrees = (intent.kind, ours.side) == (record.kind, side)
            // An erased name comes back only while a busted trade has the order open again.
            && (intent.erased && !record.status.state().is_open() || ours.account.as_ref() == Some(&record.account))
            && ours.instrument.as_ref() == Some(&record.instrument)
            && ours.venue.is_some();
        if !agrees {
            let route = Route {
                account_key: Some(self.tenant(key).salt.account(&record.account)),
                account: Some(record.account.clone()),
                instrument: Some(record.instrument.clone()),
                side,
                venue: Some(evidence.venue.clone()),
            };
            self.rebind(key, |intent| (intent.kind, intent.route) = (record.kind, route));
        }
    }

    /// The record's fill, unless it is already kept.
    fn new_fill(&mut self, key: IntentKey, record: &Record, evidence: &Evidence) -> Option<Fill> {
        let fill = record.last_fill.as_ref()?;
        match self.fills.get(&(key, fill.fill_id.clone())) {
            None => {
                self.load_fill(key, fill.clone());
                return Some(fill.clone());
            }
            Some(known) if known == fill => {}
            Some(known) => {
                let detail = format!(
                    "Fill {} was {} at {}, and is now {} at {}.",
                    fill.fill_id, known.quantity, known.price, fill.quantity, fill.price
                );
                let cause = format_args!("fill {}", fill.fill_id);
                let incident =
                    Incident::at_venue(IncidentKind::RecordConflict, &evidence.venue, cause, detail);
                self.open_incident(incident.about(key));
            }
        }
        None
    }

    /// A late record moves no state and no money, but its fill is still kept, once.
    fn keep_late_fill(&mut self, key: IntentKey, record: &Record, evidence: &Evidence) {
        let Some(fill) = self.new_fill(key, record, evidence) else { return };
        self.file_latest_step(key, None);
        self.change(key, |intent| intent.revision += 1);
        let intent = self.loaded(key);
        let step = Step {
            at: self.moment.now,
            state: record.status.state(),
            claim_epoch: intent.claim_epoch(),
            basis: evidence.basis,
            version: Some(record.version),
            fill: Some(fill.clone()),
        };
        self.decided.steps.push((key, intent.revision, step));
        self.publish(key, Some(fill));
    }
}
