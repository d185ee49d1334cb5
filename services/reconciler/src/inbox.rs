//! The reports that wait to be recorded. Each venue's feed and each tenant's answers take turns, so a flood from one
//! does not stand in front of the others (invariant 13). Each of them keeps its own order, which a timeout relies on.

use bus::Hold;
use domain::{IntentKey, TenantId};
use protocol::topics::{Call, Envelope, Report};
use runtime::FairQueue;
use std::collections::HashSet;
use std::time::{Duration, Instant};

/// In records. Large transactions are cheaper for each record, and whatever arrives meanwhile waits for them.
const LARGE_BATCH: usize = 2_000;
/// So while more than [`FLOOD`] records wait and some tenant is trading lightly, transactions are small. Every
/// second one then has only the answers of such tenants.
const SMALL_BATCH: usize = 50;
/// Small transactions record less in a second. Clients wait for answers, so when those fall behind, a transaction
/// grows to this share of them.
const SHARE_OF_ANSWERS: usize = 4;
const FLOOD: usize = 500;
/// A tenant trades lightly if, within this time, it has had some answers waiting but fewer than this.
const LIGHTLY: (Duration, usize) = (Duration::from_secs(1), 10);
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
    /// The calls of which a report is waiting.
    calls: HashSet<(IntentKey, Call)>,
    light_trading_at: Option<Instant>,
    took_only_light: bool,
}

impl Inbox {
    pub fn extend(&mut self, reports: Vec<Envelope<Report>>, hold: &Hold) {
        for report in reports {
            if self.is_redundant(&report.message) {
                continue;
            }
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

    /// While reports wait here, the sweep keeps sending timeouts and having the venue asked. What comes of that would
    /// add to the very backlog that causes it. Whatever is still needed after the first report is repeated.
    fn is_redundant(&mut self, report: &Report) -> bool {
        match *report {
            Report::Answer { intent, call, .. } => {
                !self.calls.insert((intent, call)) && call != Call::Command
            }
            Report::NoAnswer { intent, call: call @ Call::Command, .. } => !self.calls.insert((intent, call)),
            Report::NoAnswer { intent, call, .. } => self.calls.contains(&(intent, call)),
            Report::Feed { .. } => false,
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
        let is_light =
            |source: &Source, length: usize| matches!(source, Source::Answers(_)) && length < LIGHTLY.1;
        let has_light = self.reports.lengths().any(|(source, length)| is_light(source, length));
        if has_light {
            self.light_trading_at = Some(Instant::now());
        }
        let is_flooded =
            self.records > FLOOD && self.light_trading_at.is_some_and(|at| at.elapsed() < LIGHTLY.0);
        self.took_only_light = is_flooded && has_light && !self.took_only_light;

        let taken = if self.took_only_light {
            self.reports.drain_where(is_light)
        } else if is_flooded {
            self.take_in_turns((self.calls.len() / SHARE_OF_ANSWERS).clamp(SMALL_BATCH, LARGE_BATCH))
        } else {
            self.take_in_turns(LARGE_BATCH)
        };
        for (report, _) in &taken {
            self.records -= size(report);
            if let Report::Answer { intent, call, .. } | Report::NoAnswer { intent, call, .. } =
                report.message
            {
                self.calls.remove(&(intent, call));
            }
        }
        taken.into_iter().unzip()
    }

    fn take_in_turns(&mut self, limit: usize) -> Vec<(Envelope<Report>, Hold)> {
        let (mut taken, mut records) = (Vec::new(), 0);
        while records < limit
            && let Some(next) = self.reports.pop()
        {
            records += size(&next.0);
            taken.push(next);
        }
        taken
    }
}

fn size(report: &Envelope<Report>) -> usize {
    if let Report::Feed { records, .. } = &report.message { records.len().max(1) } else { 1 }
}
