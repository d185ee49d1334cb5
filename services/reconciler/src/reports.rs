//! Turns reports into what they prove. Anything unreadable or unexpected proves nothing (invariant 4).

use domain::{
    Basis, Book, Catalog, Evidence, Incident, IncidentKind, IntentKey, Journal, PayloadHash, Record, Signal,
    Timestamp,
};
use protocol::topics::{Call, Envelope, FeedPosition, Report};
use protocol::venue::Outcome;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use std::collections::{HashMap, HashSet};
use std::mem;
use store::{FeedAdvance, News};

/// Records that this process has lately committed, so that one which comes both as an answer and in
/// the feed is paid for once.
#[derive(Default)]
pub struct Recorded {
    /// Another Postgres process may have forgotten them.
    boot: Option<Timestamp>,
    /// So may this one, if a dump was restored into it. A feed is then read again.
    feeds_read_to: HashMap<String, FeedPosition>,
    uncommitted: HashSet<u128>,
    recent: HashSet<u128>,
    older: HashSet<u128>,
}

impl Recorded {
    const GENERATION: usize = 50_000;

    fn begin(&mut self, boot: Timestamp) {
        if self.boot != Some(boot) {
            *self = Self { boot: Some(boot), ..Self::default() };
        }
        self.uncommitted.clear();
    }

    fn contains(&self, digest: u128) -> bool {
        [&self.recent, &self.uncommitted, &self.older].iter().any(|set| set.contains(&digest))
    }

    pub fn committed(&mut self) {
        self.recent.extend(self.uncommitted.drain());
        if self.recent.len() >= Self::GENERATION {
            mem::swap(&mut self.recent, &mut self.older);
            self.recent.clear();
        }
    }
}

/// Cuts a batch into runs of about `records` records, to keep each transaction short.
pub fn in_parts(mut batch: &[Envelope<Report>], records: usize) -> impl Iterator<Item = &[Envelope<Report>]> {
    std::iter::from_fn(move || {
        let mut so_far = 0;
        let has_room = |report: &&Envelope<Report>| {
            let size = if let Report::Feed { records, .. } = &report.message { records.len() } else { 1 };
            so_far += size;
            so_far - size < 2 * records
        };
        batch.split_off(..batch.iter().take_while(has_room).count()).filter(|part| !part.is_empty())
    })
}

pub fn read(reports: &[Envelope<Report>], book: &Book, recorded: &mut Recorded) -> News {
    recorded.begin(book.moment().boot);
    let mut reader =
        Reader { catalog: book.catalog(), now: book.moment().now, recorded, news: News::default() };
    reports.iter().for_each(|report| reader.report(&report.message));
    reader.news
}

struct Reader<'a> {
    catalog: &'a Catalog,
    now: Timestamp,
    recorded: &'a mut Recorded,
    news: News,
}

#[derive(Clone, Copy)]
struct Source<'a> {
    venue: &'a str,
    journal: Journal,
}

impl Source<'_> {
    fn evidence(self, basis: Basis, record: Option<Box<Record>>) -> Signal {
        Signal::Evidence(Evidence { venue: self.venue.into(), journal: self.journal, basis, record })
    }
}

impl Reader<'_> {
    fn report(&mut self, report: &Report) {
        match report {
            Report::NoAnswer { intent, call, why } => self.no_answer(*intent, *call, why),
            Report::Answer { venue, journal_id, intent, call, outcome, record } => {
                if let Some(source) = self.source(venue, journal_id)
                    && let Err(why) = self.answer(source, *intent, *call, *outcome, record.as_deref())
                {
                    self.no_answer(*intent, *call, &why);
                }
            }
            Report::Feed { venue, journal_id, from, to, records } => {
                let Some(source) = self.source(venue, journal_id) else { return };
                if self.recorded.feeds_read_to.insert(venue.clone(), *to) > Some(*from) {
                    self.recorded.recent.clear();
                    self.recorded.older.clear();
                }
                for raw in records {
                    if let Err(why) = self.record(source, raw, Basis::VenueFeed, None) {
                        let (cause, detail) =
                            (PayloadHash::of(raw.get()), format!("A record was set aside: {why}"));
                        let incident =
                            Incident::at_venue(IncidentKind::RecordUnreadable, venue, cause, detail);
                        self.news.incidents.push(incident.with_evidence(raw.get()));
                    }
                }
                self.news.feeds.push(FeedAdvance {
                    venue: venue.clone(),
                    journal: source.journal,
                    from: *from,
                    to: *to,
                });
            }
        }
    }

    /// The adapter stores a journal before it reports from it. A report from one that Postgres does not
    /// know is dropped, and will be asked for again.
    fn source<'a>(&self, venue: &'a str, journal_id: &str) -> Option<Source<'a>> {
        Some(Source { venue, journal: self.catalog.venue(venue)?.journal_named(journal_id)? })
    }

    fn answer(
        &mut self,
        source: Source,
        intent: IntentKey,
        call: Call,
        outcome: Outcome,
        record: Option<&RawValue>,
    ) -> Result<(), String> {
        let basis = if call == Call::Command { Basis::VenueAnswer } else { Basis::VenueQuery };
        let signal = match (outcome, call) {
            (Outcome::Fenced, _) => source.evidence(basis, None),
            (Outcome::NotFound, Call::Query) => Signal::NotFound { journal: source.journal },
            (Outcome::NotFound | Outcome::Void, _) => return Err(format!("the venue answered `{outcome}`")),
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
                    .record(source, raw, basis, Some(intent))
                    .map_err(|why| format!("unreadable record: {why}"));
            }
        };
        self.news.signals.push((intent, signal));
        Ok(())
    }

    fn no_answer(&mut self, intent: IntentKey, call: Call, why: &str) {
        let signal = match call {
            Call::Command => Signal::SendInDoubt { why: why.into() },
            Call::Query | Call::Fence => Signal::ProbeFailed { why: format!("{call}: {why}") },
        };
        self.news.signals.push((intent, signal));
    }

    fn record(
        &mut self,
        source: Source,
        raw: &RawValue,
        basis: Basis,
        about: Option<IntentKey>,
    ) -> Result<(), String> {
        let digest = Sha256::new_with_prefix(source.journal.to_be_bytes()).chain_update(source.venue);
        let digest = digest.chain_update(raw.get()).finalize();
        let digest = u128::from_ne_bytes(std::array::from_fn(|index| digest[index]));
        if basis != Basis::VenueQuery && self.recorded.contains(digest) {
            return Ok(());
        }
        let record = Record::parse_received(raw.get(), self.now)?;
        let tenant = self
            .catalog
            .tenant_named(&record.tenant)
            .ok_or("it names a tenant that the ledger does not have")?;
        let key = IntentKey { tenant: tenant.id, reference: record.reference };
        if about.is_some_and(|asked| asked != key) {
            return Err("it is about another intent".into());
        }
        // A record that cannot be booked yet must stay news.
        if tenant.trades_at(source.venue) {
            self.recorded.uncommitted.insert(digest);
        }
        self.news.signals.push((key, source.evidence(basis, Some(Box::new(record)))));
        Ok(())
    }
}
