//! Ranks a record among those that the ledger has, and books it. Distinct versions give the same end state in any
//! order of arrival (invariant 6).

use super::Decider;
use super::evidence::Arrival;
use crate::agreed::OrderView;
use crate::discrepancy::Review;
use crate::entry::NewFill;
use crate::record::{FillTotals, Place, Subject};
use crate::{Cause, Discrepancy, Fill, IncidentKind, IntentKey, Kind, Progress, RecordStatus, State, Step};
use std::cmp::Ordering;

/// How a record stands to those that the ledger has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rank {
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

impl Decider {
    pub(super) fn rank(&self, arrival: Arrival, subject: Subject) -> Rank {
        let Arrival { key, record, evidence } = arrival;
        let intent = self.loaded(key);
        let progress = &intent.progress;
        let Some(known) = &progress.acknowledgment else { return Rank::Highest };
        let stated = record.status.state();
        let closes_it = (intent.state.is_open() || known.disputed) && !stated.is_open();

        // Versions compare only within one journal. A venue that loses its journal cancels its open orders,
        // so from the next journal only a closing record can change the order.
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
    pub(super) fn rival_wins(&mut self, arrival: Arrival, subject: Subject) -> bool {
        let Arrival { key, record, .. } = arrival;
        let intent = self.loaded(key);
        let is_sound = !self.booking(arrival, subject, Rank::Rival).review.is_disputed();
        // A venue that refuses a second arrival of a ref may give the refusal the first one's version.
        let outranks_refusal = intent.state.is_negative() && !record.status.state().is_negative();
        let was_attested = intent.progress.attested;
        let is_correction = was_attested && arrival.is_attested();
        if outranks_refusal || is_correction || (intent.is_disputed() && is_sound) {
            return true;
        }
        if was_attested && !is_sound {
            // The operators attested their record in place of this very one.
            return false;
        }
        let detail = "The record contradicts the one that the ledger has.";
        self.open_incident(arrival.conflict(record.version, detail));
        // The venue's own word outranks what operators reported of it.
        was_attested
    }

    /// The fill that the order has under the same id.
    fn stored_fill(&self, order: IntentKey, fill: &Fill) -> Option<&Fill> {
        self.fills.get(&order)?.get(&fill.fill_id)
    }

    /// Works out the effect of a record, and changes nothing.
    fn booking(&self, arrival: Arrival, subject: Subject, rank: Rank) -> Booking {
        let Arrival { key, record, evidence } = arrival;
        let intent = self.loaded(key);
        let mut progress = intent.progress.clone();
        let is_top = matches!(rank, Rank::Highest | Rank::Rival);
        if is_top {
            // An attestation is not reviewed. So a figure that it leaves out must stay as it is booked, and must not
            // return to the venue's, which was corrected.
            if arrival.is_attested()
                && let (Some(merged), Some(booked)) =
                    (&mut progress.acknowledgment, progress.correction.take())
            {
                (merged.filled_notional, merged.fees) = (Some(booked.filled_notional), Some(booked.fees));
            }
            // A venue's rejection leaves earlier trades standing. But one that takes the place of an attested version
            // says that the trades which were attested never happened.
            if arrival.is_attested()
                && progress.attested
                && rank == Rank::Rival
                && (record.kind, record.status) == (Kind::Place, RecordStatus::Rejected)
                && let Some(merged) = &mut progress.acknowledgment
            {
                (merged.filled_quantity, merged.filled_notional) = (Some(0.into()), Some(0.into()));
                merged.fees = Some(Default::default());
            }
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
            match self.stored_fill(key, fill) {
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
            let review = self.review(OrderView { intent, progress: &progress }, state);
            progress.accept(&review);
            review
        };
        Booking { progress, state, new_fill, review }
    }

    pub(super) fn book(&mut self, arrival: Arrival, subject: Subject, rank: Rank) {
        let Arrival { key, record, evidence } = arrival;
        let Booking { progress, state, new_fill, review } = self.booking(arrival, subject, rank);
        self.report_discrepancies(arrival, subject, rank, &review);
        self.report_changed_fill(arrival, subject);
        if let Some(fill) = &new_fill {
            self.load_fill(key, fill.clone());
        }

        let intent = self.loaded(key);
        if let Some(id) = progress.venue_order_id().filter(|id| Some(*id) != intent.progress.venue_order_id())
        {
            self.decided.venue_order_ids.push((key, id.into()));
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
        match new_fill.map(|fill| NewFill { fill, at: record.at }) {
            Some(new) if !is_top && state == was => {
                self.edit(key, Some(&new), |intent| intent.progress = progress);
                self.keep_late_fill(arrival, new.fill);
            }
            fill if is_top || state != was || shows_more => {
                self.advance_with(key, state, Cause::Record(evidence.source), fill, |stored| {
                    *stored = progress
                });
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
        let before = if intent.progress.attested {
            Review::default()
        } else {
            self.review(intent.view(), intent.state)
        };
        for found in review.discrepancies.iter().chain(&of_this_record) {
            if !before.discrepancies.contains(found) {
                let cause = format_args!("{found:?} {}", arrival.record.version);
                self.open_incident(arrival.conflict(cause, found.to_string()));
            }
        }
    }

    fn report_changed_fill(&mut self, arrival: Arrival, subject: Subject) {
        let Some(fill) = arrival.record.last_fill.as_ref().filter(|_| subject.is_bookable()) else { return };
        if let Some(known) = self.stored_fill(arrival.key, fill).filter(|known| *known != fill) {
            let detail = format!(
                "Fill {} was {} at {}, and is now {} at {}.",
                fill.fill_id, known.quantity, known.price, fill.quantity, fill.price
            );
            self.open_incident(arrival.conflict(format_args!("fill {}", fill.fill_id), detail));
        }
    }

    /// The fill gets a step of its own, with the state and version that the order had at the time.
    fn keep_late_fill(&mut self, Arrival { key, record, evidence }: Arrival, fill: Fill) {
        self.archive_latest_step(key, None);
        self.change(key, |intent| intent.revision += 1);
        let intent = self.loaded(key);
        let step = Step {
            at: self.db.now,
            state: record.status.state(),
            claim_epoch: intent.claim_epoch(),
            basis: Cause::Record(evidence.source).basis(),
            version: Some(record.version),
            fill: Some(fill.clone()),
        };
        self.decided.steps.push((key, intent.revision, step));
        self.publish(key, Some(fill));
    }
}
