//! The reports that wait to be recorded. Each venue's feed and each tenant's answers take turns, so a flood from one
//! does not stand in front of the others (invariant 13). Each of them keeps its own order, which a timeout relies on.

use bus::Hold;
use domain::TenantId;
use protocol::topics::{Envelope, Report};
use runtime::FairQueue;
use std::time::{Duration, Instant};

/// In records. Large transactions are cheaper for each record, and whatever arrives meanwhile waits for them.
const LARGE_BATCH: usize = 2_000;
const SMALL_BATCH: usize = 100;
const FLOOD: usize = 500;
const FEW_ANSWERS: usize = 10;
/// During a flood, batches are small if some tenant has had just a few answers within this time.
const RECENTLY: Duration = Duration::from_secs(1);
/// In records. Further reports wait in Kafka.
const CAPACITY: usize = 100_000;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Source {
    Feed(String),
    Answers(TenantId),
}

#[derive(Default)]
pub struct Inbox {
    reports: FairQueue<Source, (Envelope<Report>, Hold)>,
    records: usize,
    few_answers_at: Option<Instant>,
}

impl Inbox {
    pub fn extend(&mut self, reports: Vec<Envelope<Report>>, hold: &Hold) {
        for report in reports {
            let source = match &report.message {
                Report::Feed { venue, .. } => Source::Feed(venue.clone()),
                Report::Answer { intent, .. } | Report::NoAnswer { intent, .. } => {
                    Source::Answers(intent.tenant)
                }
            };
            self.records += size(&report);
            self.reports.push(source, (report, hold.clone()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.reports.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.records < CAPACITY
    }

    /// The reports for one transaction, and what keeps them in Kafka until it has committed.
    pub fn take(&mut self) -> (Vec<Envelope<Report>>, Vec<Hold>) {
        let limit = if self.is_flooded_beside_others() { SMALL_BATCH } else { LARGE_BATCH };
        let (mut taken, before) = ((Vec::new(), Vec::new()), self.records);
        // Every source gets its turn, however large the first one's report is.
        let mut turns = self.reports.lengths().count();
        while (turns > 0 || before - self.records < limit)
            && let Some(next) = self.reports.pop()
        {
            turns = turns.saturating_sub(1);
            self.records -= size(&next.0);
            taken.extend([next]);
        }
        taken
    }

    fn is_flooded_beside_others(&mut self) -> bool {
        let is_few =
            |(source, length): (&Source, usize)| matches!(source, Source::Answers(_)) && length < FEW_ANSWERS;
        if self.reports.lengths().any(is_few) {
            self.few_answers_at = Some(Instant::now());
        }
        self.records > FLOOD && self.few_answers_at.is_some_and(|at| at.elapsed() < RECENTLY)
    }
}

fn size(report: &Envelope<Report>) -> usize {
    if let Report::Feed { records, .. } = &report.message { records.len().max(1) } else { 1 }
}
