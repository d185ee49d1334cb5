//! A ledger that loses a replica, and one that is offered far more than it can take.

use crate::bench::Bench;
use crate::load::wait_until;
use crate::systems::{Ledger, Setup, System};
use crate::trader::{any_account, batch};
use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use hyper::StatusCode;
use rig::Service;
use serde::Deserialize;
use std::cell::Cell;
use std::time::{Duration, Instant};
use uuid::Uuid;

const BATCH: u64 = 50;
const UNFINISHED: &str = "SELECT count(*) FROM intent WHERE state NOT IN
    ('VENUE_CONFIRMED_LIVE', 'VENUE_CONFIRMED_CANCELED', 'VENUE_CONFIRMED_APPLIED')";

/// A batch over many accounts needs every partition, so its wait is the longest stall.
pub async fn failover(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup { spare_replicas: 1, ..Setup::default() }).await?;
    let mut stalls = Vec::new();
    for service in [Service::Relay, Service::Dispatcher, Service::VenueAdapter, Service::Reconciler] {
        let mut longest = Duration::ZERO;
        for replica in ledger.services.replicas_of(service) {
            replica.kill();
            let killed_at = Instant::now();
            ledger.trader().post_many(BATCH as usize).await?;
            wait_until("the orders are live", async || Ok(ledger.count(UNFINISHED).await? == 0)).await?;
            longest = longest.max(killed_at.elapsed());
            replica.start().await?;
            // Until it has joined its group again.
            tokio::time::sleep(Duration::from_secs(3)).await;
        }
        stalls.push(format!("{} {longest:.1?}", service.name()));
    }
    ledger.verify_with_unacknowledged(2 * BATCH * stalls.len() as u64).await?;
    bench.report.finding("failover", format!("orders flow again after kill -9: {}", stalls.join(", ")));
    Ok(())
}

#[derive(Deserialize)]
struct Statuses {
    results: Vec<Status>,
}

#[derive(Deserialize)]
struct Status {
    status: u16,
}

/// Clients post full batches without a pause and wait for nothing, while one more cancels.
pub async fn overload(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup { reference_venue: true, ..Setup::default() }).await?;
    let (trader, targets) = (ledger.trader(), Vec::from_iter((0..100).map(|_| Uuid::new_v4())));
    try_join_all(targets.iter().map(|id| trader.place_as(*id, 0))).await?;
    let length = bench.options.window() * 3;
    let (until, offered, admitted) = (Instant::now() + length, Cell::new(0), Cell::new(0));

    let flood = async |_| {
        while Instant::now() < until {
            let ids = Vec::from_iter((0..1_000).map(|_| Uuid::new_v4()));
            let reply = trader.http.post("/v1/intents/batch", batch(&ids, any_account)).await?;
            let Statuses { results } = reply.expect(StatusCode::OK)?.json()?;
            ensure!(results.iter().all(|it| matches!(it.status, 202 | 429)), "an order got another status");
            offered.set(offered.get() + results.len() as u64);
            admitted.set(admitted.get() + results.iter().filter(|it| it.status == 202).count() as u64);
        }
        anyhow::Ok(())
    };
    let cancel = async {
        let mut slowest = Duration::ZERO;
        for target in targets.iter().take_while(|_| Instant::now() < until) {
            let sent_at = Instant::now();
            trader.cancel(*target).await?;
            slowest = slowest.max(sent_at.elapsed());
        }
        Ok(slowest)
    };
    let (_, slowest) = tokio::try_join!(try_join_all((0..32).map(flood)), cancel)?;

    let recovered = wait_until("orders are taken again", async || Ok(trader.place().await? == 1)).await?;
    wait_until("every admitted order is live", async || Ok(ledger.count(UNFINISHED).await? == 0)).await?;
    ledger.verify_with_unacknowledged(admitted.get()).await?;
    let [offered, admitted] = [offered, admitted].map(|count| count.get() / length.as_secs());
    let memory = ledger.five_services().memory_mib();
    let text = format!(
        "{offered}/s offered and {admitted}/s admitted, none expired; slowest cancel {slowest:.1?}; \
         an order acknowledged {recovered:.1?} after the end; the five services peak at {memory:.0} MiB"
    );
    bench.report.finding("overload", text);
    Ok(())
}
