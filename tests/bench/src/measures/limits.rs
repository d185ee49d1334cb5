//! What the limits before the send cost.

use super::full_load;
use crate::bench::Bench;
use crate::load::Pace;
use crate::systems::{Ledger, Setup, System};
use crate::trader::any_account;
use anyhow::Result;

/// Each round has two new ledgers, which take turns to go first, because a machine's speed drifts.
pub async fn limits(bench: &Bench) -> Result<()> {
    let mut ratios = [Vec::new(), Vec::new()];
    for round in 0..bench.options.rounds {
        let limits_first = round % 2 == 1;
        let (first, second) = (rates(bench, limits_first).await?, rates(bench, !limits_first).await?);
        let (with, without) = if limits_first { (first, second) } else { (second, first) };
        for (kind, ratios) in ratios.iter_mut().enumerate() {
            ratios.push(with[kind] / without[kind]);
        }
    }
    for (kind, mut ratios) in ["single", "batch"].into_iter().zip(ratios) {
        let each = Vec::from_iter(ratios.iter().map(|ratio| format!("{ratio:.2}"))).join(", ");
        ratios.sort_by(f64::total_cmp);
        let median = ratios[ratios.len() / 2];
        bench
            .report
            .finding("limits", format!("{kind}: {median:.2}x the throughput with none (by round: {each})"));
    }
    Ok(())
}

/// Orders a second, one a request and in batches.
async fn rates(bench: &Bench, every_limit: bool) -> Result<[f64; 2]> {
    let ledger = Ledger::start(bench, Setup { every_limit, ..Setup::default() }).await?;
    let name = if every_limit { "every limit" } else { "no limits" };
    ledger.set_reference_price().await?;
    let single = bench.time(&ledger, bench.trial(name, full_load(bench))).await?;
    ledger.set_reference_price().await?;
    let in_batches = async || ledger.trader().place_batch(100, any_account).await;
    let batch = bench.time_job(&ledger, bench.trial(name, Pace::Clients(16)), in_batches).await?;
    Ok([single.rate(), batch.rate()])
}
