//! What one venue's trouble costs the orders of another venue, and what one order's many fills cost.

use crate::bench::{Bench, settle};
use crate::load::{time_beside, wait_until};
use crate::stub::StubVenue;
use crate::systems::{Ledger, Setup, System, tenant_with_own_venue};
use crate::trader::{ACCOUNTS, Trader, account};
use anyhow::Result;
use futures_util::FutureExt;
use hyper::StatusCode;
use std::time::{Duration, Instant};
use tokio::time::sleep;
use uuid::Uuid;

/// The stub's snapshot knows nothing of fills.
pub const NO_AUDIT: &str = "audit_interval = '1h'";

/// A tenant with a healthy venue of its own, which places one order after another.
struct Neighbour<'a> {
    bench: &'a Bench,
    trader: Trader,
    _venue: StubVenue,
}

impl<'a> Neighbour<'a> {
    async fn join(bench: &'a Bench, ledger: &Ledger) -> Result<Self> {
        let venue = StubVenue::start().await?;
        ledger.apply(NO_AUDIT, &tenant_with_own_venue("healthy", &venue.url)).await?;
        let trader = ledger.trader_of("healthy").await?;
        trader.place().await?;
        Ok(Self { bench, trader, _venue: venue })
    }

    async fn median_alone(&self, ledger: &Ledger) -> Result<f64> {
        settle(&ledger.processes()).await?;
        let window = sleep(self.bench.options.window()).map(Ok);
        Ok(time_beside(async || self.trader.place().await, window).await?.0.p50())
    }

    async fn compare(&self, alone: f64, name: &str, trouble: impl Future<Output = Result<()>>) -> Result<()> {
        let started = Instant::now();
        let (beside, ()) = time_beside(async || self.trader.place().await, trouble).await?;
        let text = format!(
            "beside {name} ({:.1?}): median {:.1} ms, {:.1}x of {alone:.1} ms alone; p99 {:.0} ms",
            started.elapsed(),
            beside.p50(),
            beside.p50() / alone,
            beside.p99()
        );
        self.bench.report.finding("neighbours", text);
        Ok(())
    }
}

pub async fn neighbours(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let neighbour = Neighbour::join(bench, &ledger).await?;
    let alone = neighbour.median_alone(&ledger).await?;
    let end = ledger.stub()?.fill(ACCOUNTS as usize, 1..201)?;
    neighbour.compare(alone, "200,000 feed records", feed_is_recorded(&ledger, end)).await?;
    ledger.verify().await?;
    drop(ledger);

    let ledger = Ledger::start(bench, Setup { reference_venue: true, ..Setup::default() }).await?;
    let (neighbour, trader) = (Neighbour::join(bench, &ledger).await?, ledger.trader());
    trader.place_many(50_000, || 0).await?;
    let cancel_all = async {
        let body =
            format!(r#"{{"intent_id":"{}","kind":"cancel_all","account":"{}"}}"#, Uuid::new_v4(), account(0));
        trader.submit("/v1/intents", body).await?.expect(StatusCode::ACCEPTED).map(drop)
    };
    neighbour.compare(neighbour.median_alone(&ledger).await?, "a cancel_all of 50,000", cancel_all).await?;

    // A backlog, and then a steady trickle.
    let orders_pile_up = async || {
        trader.post_many(2_000).await?;
        for _ in 0..bench.options.window().as_millis() / 25 {
            trader.post_many(1).await?;
            sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    };
    let (broker, topic) =
        (bench.kafka.address(), format!("{}commands.bench", ledger.services.plan().topic_prefix));
    let alone = neighbour.median_alone(&ledger).await?;
    rig::forbid_topic(&broker, &topic).await?;
    neighbour.compare(alone, "a refused topic", orders_pile_up()).await?;
    rig::allow_topic(&broker, &topic).await?;
    wait_until("the topic works again", async || Ok(trader.place().await? == 1)).await?;

    let alone = neighbour.median_alone(&ledger).await?;
    ledger.venue_control()?.inject(|faults| faults.link_down = true).await?;
    sleep(Duration::from_secs(2)).await;
    neighbour.compare(alone, "a dead venue", orders_pile_up()).await
}

/// Several orders are filled side by side, so that the CPU time is long enough to be measured.
pub async fn many_fills(bench: &Bench) -> Result<()> {
    const ORDERS: usize = 20;
    let ledger = Ledger::start(bench, Setup::default()).await?;
    ledger.apply(NO_AUDIT, "").await?;
    // The audit that was already waiting must be over.
    wait_until("an audit is done", async || {
        Ok(ledger.services.metric("ledger_audits_total", &[]).await? >= 2.0)
    })
    .await?;
    let cost_of = async |numbers: std::ops::Range<u32>| {
        sqlx::raw_sql("ANALYZE").execute(&ledger.database).await?;
        settle(&ledger.processes()).await?;
        let (before, fills) = (ledger.processes().cpu()?, numbers.len() * ORDERS);
        feed_is_recorded(&ledger, ledger.stub()?.fill(ORDERS, numbers)?).await?;
        anyhow::Ok((ledger.processes().cpu()? - before).as_secs_f64() * 1e6 / fills as f64)
    };
    let first = cost_of(1..501).await?;
    cost_of(501..15_501).await?;
    let last = cost_of(15_501..16_001).await?;
    ledger.verify().await?;
    let text = format!(
        "each of an order's first 500 fills takes {first:.0} µs of CPU, and its 16,000th {:.2}x that",
        last / first
    );
    bench.report.finding("many_fills", text);
    Ok(())
}

pub async fn feed_is_recorded(ledger: &Ledger, end: u64) -> Result<()> {
    let position = "SELECT after FROM feed WHERE venue = 'bench'";
    wait_until("the feed is recorded", async || Ok(ledger.count(position).await? >= end)).await.map(drop)
}
