//! Full load without a pause, reported in tenths.

use super::full_load;
use crate::bench::{Bench, Trial};
use crate::systems::{Ledger, Setup, System};
use anyhow::Result;
use std::time::Duration;
use tokio::time::{Instant, sleep_until};

const GLANCES_AT_THE_OUTBOX: u32 = 6;

pub async fn soak(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let length = Duration::from_secs(bench.options.soak_seconds);
    let trial = Trial { warm_up: Duration::ZERO, length, ..bench.trial("soak", full_load(bench)) };
    let (_, tenths) = tokio::try_join!(bench.time(&ledger, trial), watch(&ledger, length / 10))?;

    let (second, last) = (&tenths[1], &tenths[9]);
    let rates = format!("{:.0}/s, {:.0}% of the second", last.rate, 100.0 * last.rate / second.rate);
    let outbox = format!("from {} to {} rows and {} to {} MiB", second.rows, last.rows, second.mib, last.mib);
    bench.report.finding("soak", format!("the last tenth has {rates}; the outbox went {outbox}"));
    Ok(())
}

struct Tenth {
    rate: f64,
    /// The most that the outbox was seen to hold.
    rows: u64,
    mib: u64,
}

async fn watch(ledger: &Ledger, tenth: Duration) -> Result<Vec<Tenth>> {
    let placed = || ledger.trader().acknowledged().count;
    let (start, mut tenths) = (Instant::now(), Vec::new());
    for number in 0..10 {
        let (began, before, mut rows) = (Instant::now(), placed(), 0);
        for glance in 1..=GLANCES_AT_THE_OUTBOX {
            rows = rows.max(ledger.count("SELECT count(*) FROM outbox").await?);
            sleep_until(start + tenth * number + tenth * glance / GLANCES_AT_THE_OUTBOX).await;
        }
        let rate = (placed() - before) as f64 / began.elapsed().as_secs_f64();
        let mib = ledger.count("SELECT pg_total_relation_size('outbox') >> 20").await?;
        println!(
            "soak, until {:>4} s: {rate:>6.0} orders/s; outbox up to {rows} rows, {mib} MiB",
            (tenth * (number + 1)).as_secs()
        );
        tenths.push(Tenth { rate, rows, mib });
    }
    Ok(tenths)
}
