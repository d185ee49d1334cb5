//! What one setting costs. A machine's speed drifts by more than that, so two ledgers take short turns.

use super::full_load;
use crate::bench::Bench;
use crate::load::{Pace, Sample, Window, drive};
use crate::systems::{Ledger, Setup, System};
use crate::trader::any_account;
use anyhow::Result;
use std::time::Duration;

const WARM_UP: Duration = Duration::from_millis(500);
const TURN: Duration = Duration::from_millis(1_500);
const TURNS_PER_ROUND: usize = 4;

pub async fn limits(bench: &Bench) -> Result<()> {
    for (kind, pace, batch) in [("single", full_load(bench), None), ("batch", Pace::Clients(16), Some(100))] {
        let ratio =
            compare(bench, Setup { every_limit: true, ..Setup::default() }, pace, batch, Sample::rate)
                .await?;
        bench.report.finding("limits", format!("{kind}: the throughput with none times {ratio}"));
    }
    Ok(())
}

pub async fn fix(bench: &Bench) -> Result<()> {
    let setup = Setup { fix: true, ..Setup::default() };
    let ratio = compare(bench, setup, Pace::Clients(1), None, |sample| sample.latencies.p50()).await?;
    bench.report.finding("fix", format!("lone order: the median over HTTP times {ratio}"));
    let ratio = compare(bench, setup, full_load(bench), None, Sample::rate).await?;
    bench.report.finding("fix", format!("single: the throughput over HTTP times {ratio}"));
    Ok(())
}

/// The `figure` of a ledger with `setup` over that of one without, in words.
async fn compare(
    bench: &Bench,
    setup: Setup,
    pace: Pace,
    batch: Option<u64>,
    figure: fn(&Sample) -> f64,
) -> Result<String> {
    let without = Ledger::start(bench, Setup::default()).await?;
    let with = Ledger::start(bench, setup).await?;
    let job = async |turn: usize| {
        let trader = [&without, &with][turn].trader();
        match batch {
            Some(size) => trader.place_batch(size, any_account).await,
            None => trader.place().await,
        }
    };
    take_turns(bench, [&without, &with], pace, job, figure).await
}

/// The `figure` of the second ledger over that of the first, in words. `job` is told which has the turn.
pub async fn take_turns(
    bench: &Bench,
    [without, with]: [&Ledger; 2],
    pace: Pace,
    job: impl AsyncFn(usize) -> Result<u64>,
    figure: fn(&Sample) -> f64,
) -> Result<String> {
    let mut rounds: Vec<[f64; 2]> = Vec::new();
    for _ in 0..bench.options.rounds {
        with.set_reference_price().await?;
        let mut sums = [0.0, 0.0];
        for turn in [0, 1, 1, 0].into_iter().cycle().take(2 * TURNS_PER_ROUND) {
            let job = async || job(turn).await;
            sums[turn] += figure(&drive(pace, Window::after(WARM_UP, TURN), job).await?);
        }
        rounds.push(sums);
    }
    tokio::try_join!(without.verify(), with.verify())?;
    let ratio = |[without, with]: [f64; 2]| format!("{:.2}", with / without);
    let overall = ratio([0, 1].map(|ledger| rounds.iter().map(|sums| sums[ledger]).sum()));
    Ok(format!("{overall} (by round: {})", Vec::from_iter(rounds.into_iter().map(ratio)).join(", ")))
}
