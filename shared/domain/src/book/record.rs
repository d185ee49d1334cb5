//! Evidence: a venue's record or its confirmed fence. Only these end a doubt (invariants 4, 5 and 6).

use super::{Book, Want};
use crate::agreed::OrderView;
use crate::discrepancy::Review;
use crate::record::{FillTotals, Place, Subject};
use crate::{
    Basis, Discrepancy, Fill, Incident, IncidentKind, Intent, IntentKey, Journal, Kind, Progress, Reason,
    Record, RecordStatus, Route, State, Step,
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

/// One record on its way into the ledger.
#[derive(Clone, Copy)]
struct Arrival<'a> {
    key: IntentKey,
    record: &'a Record,
    evidence: &'a Evidence,
}

impl Arrival<'_> {
    fn incident(self, kind: IncidentKind, cause: impl Display, detail: impl Into<String>) -> Incident {
        let whole = serde_json::to_string(self.record).expect("a record serializes");
        Incident::at_venue(kind, &self.evidence.venue, cause, detail).about(self.key).with_evidence(whole)
    }

    fn conflict(self, cause: impl Display, detail: impl Into<String>) -> Incident {
        self.incident(IncidentKind::RecordConflict, cause, detail)
    }

    fn is_attested(self) -> bool {
        self.evidence.basis == Basis::Attested
    }
}

/// How a record stands to those that the ledger has.
#[derive(Clone, Copy, PartialEq)]
enum Rank {
    Highest,
    /// It may still have a fill, or a field that the higher versions leave out.
    Lower,
    /// Only its fill counts: it is from a journal that the ledger has left, or operators have overruled it.
    Superseded,
    /// It claims the place of the highest version, with other content.
    Rival,
}

/// What an intent becomes if a record is booked.
struct Booking {
    progress: Progress,
    state: State,
    new_fill: Option<Fill>,
    review: Review,
}

impl Book {
    pub(super) fn weigh(&mut self, key: IntentKey, evidence: &Evidence) {
        if evidence.record.is_none() {
            self.fence(key, evidence);
        }
        for (key, record) in evidence.records(key) {
            self.record(Arrival { key, record, evidence });
        }
    }

    fn fence(&mut self, key: IntentKey, evidence: &Evidence) {
        let is_there = |intent: &&Intent| intent.route.venue.as_ref() == Some(&evidence.venue);
        let in_doubt = self.intent(key).filter(is_there).filter(|intent| intent.state.is_unsettled());
        let Some(permit) = in_doubt.and_then(|intent| intent.permit) else { return };
        // A new journal knows nothing of what the old one accepted, so its fence proves nothing about an
        // earlier send. Operators attest the venue's word about both journals.
        if evidence.basis != Basis::Attested && permit.journal.is_some_and(|ours| ours != evidence.journal) {
            return self.note(key, "fenced by another journal, which proves nothing");
        }
        let basis = if evidence.basis == Basis::Attested { Basis::Attested } else { Basis::VenueFence };
        let message = "The venue has no record of it, and will refuse it if it arrives.".into();
        self.advance(key, State::NotAcceptedFenced, basis, Some(Reason { code: "fenced".into(), message }));
    }

    fn record(&mut self, arrival: Arrival) {
        let Arrival { key, record, evidence } = arrival;
        if let Err(incident) = self.check_source(arrival) {
            return self.open_incident(*incident);
        }
        match self.intent(key) {
            None => self.adopt(arrival),
            Some(intent) if intent.is_unsent() => self.lose_history(),
            Some(_) => {}
        }

        let intent = self.loaded(key);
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
            && self.catalog.venue(&evidence.venue).is_some_and(|venue| venue.can_fence)
            && let Some(order) = self.loaded(key).target_key().and_then(|target| self.intent(target))
            && order.state.is_unsettled()
            && order.permit.is_some()
        {
            self.notify(order.key, Want::Fence);
        }
    }

    fn check_source(&self, arrival: Arrival) -> Result<(), Box<Incident>> {
        let Arrival { key, record, evidence } = arrival;
        let Some(tenant) = self.catalog.tenant(key.tenant).filter(|tenant| tenant.name == record.tenant)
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
        let Arrival { key, record, evidence } = arrival;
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
            // A restored backup looks like a restart, and this is what tells the two apart.
            if self.catalog.venue(&evidence.venue).is_some_and(|venue| venue.awaits_resync(self.moment.boot))
            {
                self.lose_history();
            }
        }
    }

    /// A venue has a record of an intent that PostgreSQL has no permit for (invariant 12).
    fn lose_history(&mut self) {
        self.decided.history_lost = true;
        self.moment.intact = false;
    }

    /// The kind and route that the record gives the intent.
    fn as_stated(&self, Arrival { key, record, evidence }: Arrival) -> (Kind, Route) {
        let route = Route {
            account_key: Some(self.tenant(key).salt.account(&record.account)),
            account: Some(record.account.clone()),
            instrument: Some(record.instrument.clone()),
            side: record.side.or(self.loaded(key).order().map(|order| order.side)),
            venue: Some(evidence.venue.clone()),
        };
        (record.kind, route)
    }

    /// The kind and route that the client gave the intent. An adopted one takes them from its first record.
    fn as_sent(&self, arrival: Arrival) -> (Kind, Route) {
        let Arrival { key, record, evidence } = arrival;
        let intent = self.loaded(key);
        if intent.route.account_key.is_none() {
            return self.as_stated(arrival);
        }
        let salt = &self.tenant(key).salt;
        let mut route = Route { venue: Some(evidence.venue.clone()), ..intent.route.clone() };
        route.side = route.side.or(record.side);
        // A record with other content may have moved the route away from the payload.
        if let Some(order) = intent.order().filter(|_| !intent.erased) {
            if route.account.as_ref() != Some(&order.account) {
                (route.account_key, route.account) =
                    (Some(salt.account(&order.account)), Some(order.account.clone()));
            }
            (route.instrument, route.side) = (Some(order.instrument.clone()), Some(order.side));
        }
        // A bust can open an erased order again, and a cancel must then name its account.
        if route.account.is_none()
            && record.status.state().is_open()
            && route.account_key == Some(salt.account(&record.account))
        {
            route.account = Some(record.account.clone());
        }
        (intent.payload.as_ref().map_or(intent.kind, |payload| payload.kind()), route)
    }

    fn subject(
        &self,
        Arrival { key, record, .. }: Arrival,
        route: &Route,
        is_other_content: bool,
    ) -> Subject {
        let tenant = self.tenant(key);
        let is_same_account = match &route.account {
            Some(name) => *name == record.account,
            None => route.account_key == Some(tenant.salt.account(&record.account)),
        };
        let is_order = record.kind == Kind::Place;
        let lacks_side = route.side.is_none() && record.status != RecordStatus::Rejected;
        if !is_same_account {
            Subject::OtherAccount
        } else if route.instrument.as_ref() != Some(&record.instrument) {
            Subject::OtherInstrument
        } else if is_order && (lacks_side || record.side.is_some_and(|side| Some(side) != route.side)) {
            Subject::OtherSide
        } else if is_order && !tenant.markets.contains_key(&record.instrument) {
            Subject::UnknownMarket
        } else if is_other_content {
            Subject::OtherContent
        } else {
            Subject::AsSent
        }
    }

    fn set_route(&mut self, key: IntentKey, kind: Kind, route: Route) {
        let intent = self.loaded(key);
        if (intent.kind, &intent.route) != (kind, &route) {
            self.rebind(key, |intent| {
                if intent.kind != kind {
                    // The figures of one kind of intent mean nothing for another.
                    (intent.progress.acknowledgment, intent.progress.records) = Default::default();
                }
                (intent.kind, intent.route) = (kind, route);
            });
        }
    }

    fn rank(&self, arrival: Arrival, subject: Subject) -> Rank {
        let Arrival { key, record, evidence } = arrival;
        let intent = self.loaded(key);
        let progress = &intent.progress;
        let Some(known) = &progress.acknowledgment else { return Rank::Highest };
        let stated = record.status.state();
        let closes_it = (intent.state.is_open() || known.disputed) && !stated.is_open();

        // Versions compare only within one journal. A venue that loses its journal cancels its open orders,
        // so a closing record is the only news that the next journal can have.
        if progress.journal != Some(evidence.journal) {
            let is_current =
                self.venue_of(intent).is_some_and(|venue| venue.journal == Some(evidence.journal));
            return if is_current && closes_it { Rank::Highest } else { Rank::Superseded };
        }
        match record.version.cmp(&known.version) {
            Ordering::Greater => Rank::Highest,
            // Operators can mistype a version, and that must not hide what the venue goes on to do.
            Ordering::Less if progress.attested && !arrival.is_attested() => {
                let goes_further = closes_it || record.filled_quantity > known.filled_quantity;
                if goes_further { Rank::Rival } else { Rank::Superseded }
            }
            Ordering::Less => Rank::Lower,
            Ordering::Equal => {
                let known_status =
                    if progress.records.is_rejection { State::VenueRejected } else { intent.state };
                let mends_subject = subject.is_bookable() && !progress.records.subject.is_bookable();
                let differs = stated != known_status || progress.clone().merge(record, subject, Place::Below);
                if differs || mends_subject || (known.disputed && arrival.is_attested()) {
                    Rank::Rival
                } else if progress.attested {
                    Rank::Superseded
                } else {
                    Rank::Lower
                }
            }
        }
    }

    /// Decides between two contents for the highest version, and opens an incident unless the second is expected.
    fn rival_wins(&mut self, arrival: Arrival, subject: Subject) -> bool {
        let Arrival { key, record, .. } = arrival;
        let intent = self.loaded(key);
        let is_sound = !self.booking(arrival, subject, Rank::Rival).review.is_disputed();
        // A venue that refuses a second arrival of a ref may give the refusal the first one's version.
        let outranks_refusal = intent.state.is_negative() && !record.status.state().is_negative();
        if outranks_refusal || (intent.is_disputed() && is_sound) {
            return true;
        }
        let was_attested = intent.progress.attested;
        if was_attested && !is_sound {
            // The operators attested their record in place of this very one.
            return false;
        }
        let detail = "The record contradicts the one that the ledger has.";
        self.open_incident(arrival.conflict(record.version, detail));
        // The venue's own word outranks what operators reported of it.
        was_attested
    }

    /// Works out the effect of a record, and changes nothing.
    fn booking(&self, arrival: Arrival, subject: Subject, rank: Rank) -> Booking {
        let Arrival { key, record, evidence } = arrival;
        let intent = self.loaded(key);
        let mut progress = intent.progress.clone();
        let is_top = matches!(rank, Rank::Highest | Rank::Rival);
        if is_top {
            progress.merge(record, subject, Place::Top);
            progress.journal = Some(evidence.journal);
            progress.records.uncounted_fill = None;
        } else if rank == Rank::Lower && record.kind == Kind::Place && intent.kind == Kind::Place {
            progress.merge(record, subject, Place::Below);
        }
        let state = progress.merged_state(if is_top { record.status.state() } else { intent.state });

        let mut new_fill = None;
        if let Some(fill) =
            record.last_fill.as_ref().filter(|_| subject.is_bookable() && record.kind == Kind::Place)
        {
            let is_counted = Some(&fill.quantity) <= record.filled_quantity.as_ref();
            match self.fills.get(&(key, fill.fill_id.clone())) {
                Some(known) if known != fill && is_counted => {
                    progress.records.fills = FillTotals::contradicted()
                }
                Some(_) => {}
                None if is_counted => {
                    progress.records.fills.add(fill);
                    progress.records.uncounted_fill.take_if(|id| *id == fill.fill_id);
                    new_fill = Some(fill.clone());
                }
                None if is_top => progress.records.uncounted_fill = Some(fill.fill_id.clone()),
                None => {}
            }
        }

        // An adopted order's first record gives its terms, and operators vouch for those that they attest.
        let has_no_terms = OrderView { intent, progress: &progress }.quantity().agreed.is_none();
        if is_top && record.kind == Kind::Place && (has_no_terms || arrival.is_attested()) {
            progress.agreed = OrderView { intent, progress: &progress }.agree_to_stated();
        }
        let is_attested = if is_top { arrival.is_attested() } else { intent.progress.attested };
        let review = if rank == Rank::Superseded {
            Review::default()
        } else if is_attested {
            progress.accept(&Review::default());
            Review::default()
        } else {
            let review = OrderView { intent, progress: &progress }.review(state);
            progress.accept(&review);
            review
        };
        Booking { progress, state, new_fill, review }
    }

    fn book(&mut self, arrival: Arrival, subject: Subject, rank: Rank) {
        let Arrival { key, record, evidence } = arrival;
        let Booking { progress, state, new_fill, review } = self.booking(arrival, subject, rank);
        self.report_discrepancies(arrival, subject, rank, &review);
        self.report_changed_fill(arrival, subject);
        if let Some(fill) = &new_fill {
            self.load_fill(key, fill.clone());
        }

        let intent = self.loaded(key);
        let was = intent.state;
        let shows_more = (&progress.acknowledgment, &progress.reason)
            != (&intent.progress.acknowledgment, &intent.progress.reason);
        let is_top = matches!(rank, Rank::Highest | Rank::Rival);
        if was.is_negative() && was != state {
            let detail =
                format!("The client may have been told {was}, and the venue says {}.", record.status);
            self.open_incident(arrival.incident(IncidentKind::VerdictOverruled, was, detail));
            if was == State::RejectedPreDispatch && record.payload_hash.is_some() {
                self.lose_history();
            }
        }
        match new_fill {
            Some(fill) if !is_top && state == was => {
                self.change(key, |intent| intent.progress = progress);
                self.keep_late_fill(arrival, fill);
            }
            fill if is_top || state != was || shows_more => {
                self.advance_with(key, state, evidence.basis, fill, |intent| intent.progress = progress);
            }
            _ if progress != self.loaded(key).progress => {
                self.change(key, |intent| intent.progress = progress)
            }
            _ => {}
        }
    }

    /// Opens an incident for each discrepancy that the order did not have before this record.
    fn report_discrepancies(&mut self, arrival: Arrival, subject: Subject, rank: Rank, review: &Review) {
        let of_this_record = Discrepancy::of_subject(subject).filter(|_| rank != Rank::Superseded);
        if review.discrepancies.is_empty() && of_this_record.is_none() {
            return;
        }
        let intent = self.loaded(arrival.key);
        let before =
            if intent.progress.attested { Review::default() } else { intent.view().review(intent.state) };
        for found in review.discrepancies.iter().chain(&of_this_record) {
            if !before.discrepancies.contains(found) {
                let cause = format_args!("{found:?} {}", arrival.record.version);
                self.open_incident(arrival.conflict(cause, found.to_string()));
            }
        }
    }

    fn report_changed_fill(&mut self, arrival: Arrival, subject: Subject) {
        let Some(fill) = arrival.record.last_fill.as_ref().filter(|_| subject.is_bookable()) else { return };
        if let Some(known) =
            self.fills.get(&(arrival.key, fill.fill_id.clone())).filter(|known| *known != fill)
        {
            let detail = format!(
                "Fill {} was {} at {}, and is now {} at {}.",
                fill.fill_id, known.quantity, known.price, fill.quantity, fill.price
            );
            self.open_incident(arrival.conflict(format_args!("fill {}", fill.fill_id), detail));
        }
    }

    /// The fill gets a step of its own, with the state and version that the order had at the time.
    fn keep_late_fill(&mut self, Arrival { key, record, evidence }: Arrival, fill: Fill) {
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
