//! What the ledger costs at rest, and what watching it costs.

use super::{CLIENTS, full_load};
use crate::bench::Bench;
use crate::load::{Pace, Window};
use crate::systems::{Ledger, Setup, System};
use crate::trader::any_account;
use anyhow::{Result, ensure};
use std::time::Duration;

const PAIRS: usize = 5;

pub async fn idle(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let (services, all) = (ledger.five_services(), ledger.processes());
    // At the default length this covers one audit. The wait lets the sweep pass the warm-up's orders.
    let window = Window::after(bench.options.window(), bench.options.window() * 6);
    let (ours, total) = tokio::try_join!(services.cores_during(window), all.cores_during(window))?;
    let (ours, total) = (ours * 100.0, total * 100.0);
    let text =
        format!("the five services take {ours:.1}% of a core; with console, Kafka and Postgres {total:.1}%");
    bench.report.finding("idle", text);

    let clients = Pace::Clients(bench.options.clients.map_or(CLIENTS[2], usize::from));
    bench.time(&ledger, bench.trial("peak memory", clients)).await?;
    let batches = async || ledger.trader().place_batch(100, any_account).await;
    bench.time_job(&ledger, bench.trial("peak memory, batches", Pace::Clients(32)), batches).await?;
    bench.report.finding(
        "idle",
        format!("under full load the five services peak at {:.0} MiB", services.memory_mib()),
    );
    Ok(())
}

pub async fn telemetry(bench: &Bench) -> Result<()> {
    let mut costs = Vec::new();
    for pair in 0..PAIRS {
        // The order changes too, so that a steady drift favours neither.
        let (first, mut cpu) = (pair % 2, [0.0; 2]);
        for watched in [first, 1 - first] {
            cpu[watched] = cpu_per_order(bench, watched == 1).await?;
        }
        costs.push(100.0 * (cpu[1] / cpu[0] - 1.0));
    }
    costs.sort_by(f64::total_cmp);
    bench
        .report
        .finding("telemetry", format!("{:+.1}% CPU per order, the median of {costs:+.1?}", costs[PAIRS / 2]));
    Ok(())
}

async fn cpu_per_order(bench: &Bench, watched: bool) -> Result<f64> {
    let ledger = Ledger::start(bench, Setup { tracing: watched, ..Setup::default() }).await?;
    let trial = bench.trial(if watched { "telemetry on" } else { "telemetry off" }, full_load(bench));
    let scrape = async || -> Result<_> {
        let endpoints = ledger.metrics_endpoints()?;
        loop {
            for endpoint in &endpoints {
                endpoint.get("/metrics").await?;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    let row = tokio::select! {
        row = bench.time(&ledger, trial) => row?,
        failure = scrape(), if watched => failure?,
    };
    ensure!(
        (ledger.stub()?.trace_exports() > 0) == watched,
        "spans must be exported if, and only if, tracing is on"
    );
    Ok(row.cpu_per_order())
}
