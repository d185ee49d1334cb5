//! The measures that need a ledger with a past. They share one, which grows between them.

use super::calls::{self, Timings};
use super::scores::Target;
use super::{Baseline, seed};
use crate::bench::{Bench, Trial, settle};
use crate::options::Measure;
use crate::systems::{Ledger, Setup, System};
use anyhow::Result;

pub async fn growing_ledger(bench: &Bench) -> Result<()> {
    let options = &bench.options;
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let (small, larger) = (options.stored / 50, options.stored / 5);

    let mut at_small = Timings::new();
    if options.wants(Measure::Calls) {
        seed::grow(&ledger, small).await?;
        at_small = calls::all(bench, &ledger).await?;
    }
    if options.wants_any(&[Measure::Calls, Measure::Listing]) {
        seed::grow(&ledger, larger).await?;
    }
    if options.wants(Measure::Listing) {
        for (call, p50) in calls::listings(bench, &ledger).await? {
            bench.report.finding("listing", format!("{call:<36}{p50:>9.2} ms among {larger}"));
        }
    }
    if options.wants(Measure::Calls) {
        for ((call, before), (_, after)) in at_small.into_iter().zip(calls::all(bench, &ledger).await?) {
            bench.report.finding(
                "calls",
                format!("{call:<36}{before:>9.2} ms among {small}, {after:>9.2} among {larger}"),
            );
        }
    }
    if options.wants(Measure::Large) {
        seed::grow(&ledger, options.stored).await?;
        settle(&ledger.processes()).await?;
        let baseline = Baseline::take(bench).await?;
        // Just after the seeding's checkpoint, every page that is touched goes whole into the log.
        let trial = Trial { warm_up: options.window(), ..bench.trial("large", baseline.pace) };
        let rate = bench.time(&ledger, trial).await?.rate();
        let verdict = Target::AtLeast(85.0).verdict(100.0 * rate / baseline.rate, "%");
        let gigabytes = ledger.count("SELECT pg_database_size(current_database())").await? as f64 / 1e9;
        let text = format!("{}; {verdict}. The database takes {gigabytes:.2} GB", baseline.compare(rate));
        bench.report.finding("large", text);
    }
    Ok(())
}
