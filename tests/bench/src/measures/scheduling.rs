//! A venue that takes 50 orders a second. Both measures run on the reference venue.

use crate::bench::Bench;
use crate::load::{Latencies, wait_until};
use crate::systems::{Ledger, Setup, System};
use anyhow::{Result, ensure};
use protocol::faults::{Counts, Faults};
use std::time::{Duration, Instant};
use tokio::time::sleep;
use uuid::Uuid;

const SAMPLES: usize = 20;
const BURST: u64 = 500;
const SETTING: &str = "commands_per_second = 50";
const UNSETTLED: &str = "SELECT count(*) FROM intent WHERE state IN ('RECEIVED', 'DISPATCHING', 'UNKNOWN')";

/// Ten commands a call, and 200 ms for each call.
fn slow(faults: &mut Faults) {
    (faults.max_batch, faults.call_ms) = (Some(10), 200);
}

async fn start(bench: &Bench, setting: &str, faults: impl FnOnce(&mut Faults)) -> Result<Ledger> {
    let setup = Setup { reference_venue: true, fund_limited_tenant: true, ..Setup::default() };
    let ledger = Ledger::start(bench, setup).await?;
    ledger.apply(setting, "").await?;
    ledger.venue_control()?.inject(faults).await?;
    // Until every service has seen both changes.
    sleep(Duration::from_secs(2)).await;
    Ok(ledger)
}

pub async fn backlog(bench: &Bench) -> Result<()> {
    for (setting, name) in [("", "with no setting"), (SETTING, "with commands_per_second")] {
        let ledger = start(bench, setting, slow).await?;
        let (busy, other) = (ledger.trader(), &ledger.limited_trader);
        let [mut alone, mut cancels, mut orders] = [(); 3].map(|()| Latencies::default());
        let targets = Vec::from_iter((0..SAMPLES).map(|_| Uuid::new_v4()));
        for target in &targets {
            alone.time(busy.place_as(*target, 0)).await?;
        }

        busy.post_many(2_000).await?;
        // Each comes at a random point in a call.
        let pause = || sleep(Duration::from_millis(rand::random_range(0..200)));
        for target in targets {
            pause().await;
            cancels.time(busy.cancel(target)).await?;
            pause().await;
            ensure!(orders.time(other.place()).await? == 1, "the other tenant got a 429");
        }
        ensure!(ledger.count(UNSETTLED).await? > 100, "the backlog ran out too soon");

        let in_trips = |it: &Latencies| {
            format!("{:.2} and at worst {:.2}", it.p50() / alone.p50(), it.max() / alone.p50())
        };
        let text = format!(
            "{name}, in round trips of {:.0} ms: a cancel {}; another tenant's order {}",
            alone.p50(),
            in_trips(&cancels),
            in_trips(&orders)
        );
        bench.report.finding("backlog", text);
    }
    Ok(())
}

pub async fn rate_limit(bench: &Bench) -> Result<()> {
    for (setting, is_slow, name) in [
        (SETTING, true, "commands_per_second, 200 ms a call"),
        (SETTING, false, "commands_per_second, prompt answers"),
        ("", false, "no setting, prompt answers"),
    ] {
        let limited = |faults: &mut Faults| {
            faults.commands_per_second = Some(50);
            if is_slow {
                slow(faults);
            }
        };
        let ledger = start(bench, setting, limited).await?;
        let live =
            async || ledger.count("SELECT count(*) FROM intent WHERE state = 'VENUE_CONFIRMED_LIVE'").await;
        let (before, started) = (live().await?, Instant::now());
        ledger.trader().post_many(BURST as usize).await?;
        // Each look reads the whole table, so the first comes only shortly before the rate lets the last order out.
        sleep(Duration::from_secs(9)).await;
        wait_until("every order has settled", async || Ok(ledger.count(UNSETTLED).await? == 0)).await?;
        let (took, live) = (started.elapsed(), live().await? - before);

        let in_doubt = ledger.count("SELECT count(DISTINCT ref) FROM step WHERE state = 'UNKNOWN'").await?;
        let arrivals = ledger.venue_control()?.arrivals().await?;
        let sum =
            |count: fn(&Counts) -> u32| arrivals.iter().map(|it| u64::from(count(&it.counts))).sum::<u64>();
        let (refused, early) = (sum(|counts| counts.refused), sum(|counts| counts.early));
        ledger.verify_with_unacknowledged(live).await?;
        let text = format!(
            "{name}: {live} of {BURST} live at {:.0}% of the rate; {refused} refused, {in_doubt} ever UNKNOWN, \
             {early} before Retry-After",
            100.0 * live as f64 / took.as_secs_f64() / 50.0
        );
        bench.report.finding("rate_limit", text);
    }
    Ok(())
}
