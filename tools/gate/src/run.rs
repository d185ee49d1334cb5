//! One run of the gate: start a scratch ledger, perform the drills one at a time, and clean up.

use crate::drills::{self, Drill};
use crate::report::{Finding, Report};
use crate::scratch::Scratch;
use crate::venue::TestVenue;
use anyhow::{Result, anyhow};
use futures_util::FutureExt;
use protocol::gate::CONTROLS;
use runtime::Shutdown;
use setup::TenantSetup;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use tokio::time::{Instant, timeout, timeout_at};

const CLEANUP_LIMIT: Duration = Duration::from_secs(15);
/// Control 12 comes last, to search what all the others have left.
const SEQUENCE: [u8; 13] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 12];

pub struct Plan {
    /// The `intent-ledger` command.
    pub binary: PathBuf,
    pub venue: Arc<TestVenue>,
    /// The settings under test. `None` in a run for many tenants, whose own are checked when it is recorded.
    pub tenant: Option<TenantSetup>,
    pub market: domain::Market,
    /// For a FIX venue, the scratch ledger's `fix` table, as TOML.
    pub fix_table: Option<String>,
    pub kafka: Option<String>,
    /// The controls to drill, or all if empty. The rest are No-Go.
    pub only: Vec<u8>,
    /// For all the drills together.
    pub time_limit: Duration,
}

/// It cleans up also when `stop` ends it early.
pub async fn run(plan: &Plan, stop: &Shutdown, progress: impl Fn(&str)) -> Report {
    let started = Instant::now();
    let limit = Limit { started, length: plan.time_limit, stop };
    let mut report = Report::on(plan);

    progress("Starting a scratch ledger");
    let scratch = limit.on(Scratch::start(plan)).await;
    for number in SEQUENCE {
        let finding = match &scratch {
            _ if !plan.only.is_empty() && !plan.only.contains(&number) => {
                Finding::not_run(number, &anyhow!("It was not among the controls asked for."))
            }
            Err(error) => Finding::not_run(number, error),
            Ok(scratch) => match limit.on(scratch.restore()).await {
                Err(error) => Finding::not_run(number, &error),
                Ok(()) => {
                    progress(&format!("Control {number}: {}", CONTROLS[usize::from(number) - 1]));
                    let mut drill = Drill::new(scratch, plan.tenant.as_ref());
                    match limit.on(drills::perform(number, &mut drill).map(Ok)).await {
                        Ok(outcome) => Finding::of(number, drill.notes, outcome),
                        Err(cut_short) => Finding::not_run(number, &cut_short),
                    }
                }
            },
        };
        report.findings.push(finding);
    }
    report.findings.sort_by_key(|finding| finding.number);

    if let Ok(scratch) = scratch {
        progress("Canceling the orders that are left");
        let clean_up = async { tokio::join!(scratch.stop(), plan.venue.cancel_leftovers()) };
        match timeout(CLEANUP_LIMIT, clean_up).await {
            Ok((topics, orders)) => {
                report.warn("The scratch topics could not be deleted", topics);
                report.warn("Some test orders may still be open", orders);
            }
            Err(late) => report.warn("Some test orders may still be open", Err(late.into())),
        }
    }
    report.took = started.elapsed();
    report
}

struct Limit<'a> {
    started: Instant,
    length: Duration,
    stop: &'a Shutdown,
}

impl Limit<'_> {
    async fn on<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let ended = self.stop.run_until_cancelled(timeout_at(self.started + self.length, work)).await;
        let ended = ended.ok_or_else(|| anyhow!("The gate was interrupted."))?;
        ended.map_err(|_| anyhow!("The gate's {} s had passed.", self.length.as_secs()))?
    }
}
