//! What counts as evidence. Anything unreadable or unexpected proves nothing (invariant 4).

use super::recent::Fingerprint;
use super::{Call, FeedPosition, Outcome, RecentRecords, Report};
use crate::{
    DbState, Evidence, Incident, IncidentKind, IntentKey, Journal, PayloadHash, Proof, Record, Signal, Source,
};
use serde_json::value::RawValue;

/// What some reports amount to. It is applied in one transaction.
#[derive(Default)]
pub struct ReportBatch {
    pub signals: Vec<(IntentKey, Signal)>,
    pub incidents: Vec<Incident>,
    pub feeds: Vec<FeedAdvance>,
    /// A record that was set aside shows, or may hide, that the database has lost history.
    pub history_lost: bool,
}

/// The signals beside it include every record of the feed between these positions.
#[derive(Clone)]
pub struct FeedAdvance {
    pub venue: String,
    pub journal: Journal,
    pub from: FeedPosition,
    pub to: FeedPosition,
}

impl ReportBatch {
    pub fn read<'a>(
        reports: impl IntoIterator<Item = &'a Report>,
        db: &DbState,
        recent: &mut RecentRecords,
    ) -> Self {
        recent.begin(db.boot);
        let mut reader = Reader { db, recent, batch: Self::default() };
        for report in reports {
            reader.report(report);
        }
        reader.batch
    }
}

struct Reader<'a> {
    db: &'a DbState,
    recent: &'a mut RecentRecords,
    batch: ReportBatch,
}

#[derive(Clone, Copy)]
struct Origin<'a> {
    venue: &'a str,
    journal: Journal,
    source: Source,
}

impl Origin<'_> {
    fn evidence(self, proof: Proof) -> Signal {
        Signal::Evidence(Evidence {
            venue: self.venue.into(),
            journal: self.journal,
            source: self.source,
            proof,
        })
    }
}

impl Reader<'_> {
    fn report(&mut self, report: &Report) {
        match report {
            Report::NoAnswer { intent, call, why } => self.no_answer(*intent, *call, why),
            Report::Answer { venue, journal_id, intent, call, outcome, record } => {
                let source = if *call == Call::Command { Source::Answer } else { Source::Query };
                if let Some(origin) = self.origin(venue, journal_id, source)
                    && let Err(why) = self.answer(origin, *intent, *call, *outcome, record.as_deref())
                {
                    self.no_answer(*intent, *call, &why);
                }
            }
            Report::Feed { venue, journal_id, from, to, records } => {
                let Some(origin) = self.origin(venue, journal_id, Source::Feed) else { return };
                self.recent.note_feed(venue, *from, *to);
                for raw in records {
                    if let Err(why) = self.record(origin, raw, None) {
                        let (cause, detail) =
                            (PayloadHash::of(raw.get()), format!("A record was set aside: {why}"));
                        let incident =
                            Incident::at_venue(IncidentKind::RecordUnreadable, venue, cause, detail);
                        self.batch.incidents.push(incident.with_evidence(raw.get()));
                    }
                }
                self.advance_feed(FeedAdvance {
                    venue: venue.clone(),
                    journal: origin.journal,
                    from: *from,
                    to: *to,
                });
            }
        }
    }

    /// Consecutive parts of one page move the position together, which saves a statement for each.
    fn advance_feed(&mut self, next: FeedAdvance) {
        let leads_to_it = |earlier: &&mut FeedAdvance| {
            (&earlier.venue, earlier.journal, earlier.from.after, earlier.to)
                == (&next.venue, next.journal, next.from.after, next.from)
        };
        match self.batch.feeds.iter_mut().rfind(leads_to_it) {
            Some(earlier) => earlier.to = next.to,
            None => self.batch.feeds.push(next),
        }
    }

    /// The adapter stores a journal before it reports from it. A report from one that PostgreSQL does not know is
    /// dropped, and will be asked for again.
    fn origin<'a>(&self, venue: &'a str, journal_id: &str, source: Source) -> Option<Origin<'a>> {
        Some(Origin { venue, journal: self.db.catalog.venue(venue)?.journal_named(journal_id)?, source })
    }

    /// The error says why the answer proves nothing.
    fn answer(
        &mut self,
        origin: Origin,
        intent: IntentKey,
        call: Call,
        outcome: Outcome,
        record: Option<&RawValue>,
    ) -> Result<(), String> {
        let signal = match (outcome, call) {
            (Outcome::Fenced, _) => origin.evidence(Proof::Fence),
            (Outcome::NotFound, Call::Query) => Signal::NotFound { journal: origin.journal },
            // Its record may still come by the feed, and otherwise the sweep's timeout puts it in doubt.
            (Outcome::Pending, Call::Command) => return Ok(()),
            (Outcome::NotFound | Outcome::Void | Outcome::Pending, _) => {
                return Err(format!("the venue answered `{outcome}`"));
            }
            // A refusal of a second arrival carries the record of the first.
            (
                Outcome::Accepted
                | Outcome::Duplicate
                | Outcome::Conflict
                | Outcome::StaleEpoch
                | Outcome::Found,
                _,
            ) => {
                let raw = record.ok_or("the answer has no record")?;
                return self
                    .record(origin, raw, Some(intent))
                    .map_err(|why| format!("unreadable record: {why}"));
            }
        };
        self.batch.signals.push((intent, signal));
        Ok(())
    }

    fn no_answer(&mut self, intent: IntentKey, call: Call, why: &str) {
        let signal = match call {
            Call::Command => Signal::SendInDoubt { why: why.into() },
            Call::Query | Call::Fence => Signal::ProbeFailed { why: format!("{call}: {why}") },
        };
        self.batch.signals.push((intent, signal));
    }

    fn record(
        &mut self,
        origin: Origin,
        raw: &RawValue,
        asked_about: Option<IntentKey>,
    ) -> Result<(), String> {
        let fingerprint = Fingerprint::of(origin.venue, origin.journal, raw.get());
        // A query is made because the ledger lacks something, so its answer is never taken for a repeat.
        if origin.source != Source::Query && self.recent.contains(fingerprint) {
            return Ok(());
        }
        let record = Record::parse_received(raw.get(), self.db.now).inspect_err(|_| {
            // Like a gap in the feed, it may hide the only sign that a restart was a restore.
            let venue = self.db.catalog.venue(origin.venue).filter(|_| origin.source == Source::Feed);
            self.batch.history_lost |= venue.is_some_and(|venue| venue.is_unchecked_since_restart(self.db));
        })?;
        let Some(tenant) = self.db.catalog.tenant_named(&record.tenant) else {
            self.batch.history_lost |= record.proves_lost_history(origin.venue, self.db);
            return Err("it names a tenant that the ledger does not have".into());
        };
        let key = IntentKey { tenant: tenant.id, reference: record.reference };
        if asked_about.is_some_and(|asked| asked != key) {
            return Err("it is about another intent".into());
        }
        // A tenant with no market at this venue may get one, and the same record can then be booked.
        if tenant.trades_at(origin.venue) {
            self.recent.insert(fingerprint);
        }
        self.batch.signals.push((key, origin.evidence(Proof::Record(Box::new(record)))));
        Ok(())
    }
}
