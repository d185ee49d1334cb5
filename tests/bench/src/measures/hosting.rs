//! PostgreSQL and Kafka as people run them: with a backup under way, a limit on connections, and restarts.

use crate::bench::{Bench, Trial};
use crate::load::{Pace, time_beside};
use crate::stub::StubVenue;
use crate::systems::{Ledger, Setup, System, tenant_with_own_venue};
use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use std::cell::Cell;
use std::time::{Duration, Instant};
use tokio::time::sleep;

const VENUES: usize = 50;

pub async fn snapshot(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let mut backup = ledger.database.acquire().await?.detach();
    sqlx::raw_sql("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM ledger").execute(&mut backup).await?;
    let (length, mut costs) = (Duration::from_secs(bench.options.soak_seconds / 10), Vec::new());
    for _ in 0..5 {
        let trial =
            Trial { warm_up: Duration::ZERO, length, ..bench.trial("snapshot", Pace::PerSecond(320)) };
        let row = bench.time(&ledger, trial).await?;
        let postgres = row.usage.iter().filter(|it| it.name == "Postgres").map(|it| it.cpu).sum::<Duration>();
        costs.push((row.cpu_per_order(), postgres.as_secs_f64() / row.sample.orders as f64));
    }
    let (first, last) = (costs[0], costs[4]);
    let text = format!(
        "in the fifth {length:?}, an order takes {:.2}x the CPU that it did in the first, and {:.2}x of PostgreSQL's",
        last.0 / first.0,
        last.1 / first.1
    );
    bench.report.finding("snapshot", text);
    Ok(())
}

pub async fn venues(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup { spare_replicas: 1, ..Setup::default() }).await?;
    let limit = ledger.count("SELECT current_setting('max_connections')::bigint").await?;
    let venues = try_join_all((0..VENUES).map(|_| StubVenue::start())).await?;
    let tables = venues
        .iter()
        .enumerate()
        .map(|(number, venue)| tenant_with_own_venue(&format!("v{number}"), &venue.url));
    ledger.apply("", &String::from_iter(tables)).await?;
    let mut traders = Vec::new();
    for number in 0..VENUES {
        traders.push(ledger.trader_of(&format!("v{number}")).await?);
    }
    let one_each = async || try_join_all(traders.iter().map(|trader| trader.place())).await;
    one_each().await?;

    let most = Cell::new(0);
    let watch_connections = async {
        for _ in 0..bench.options.window().as_secs() * 10 {
            let ours = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'intent-ledger'";
            most.set(most.get().max(ledger.count(ours).await?));
            sleep(Duration::from_millis(100)).await;
        }
        Ok(())
    };
    let (rounds, ()) = time_beside(one_each, watch_connections).await?;
    let each_traded =
        venues.iter().zip(&traders).all(|(venue, trader)| venue.arrivals() == trader.acknowledged());
    ensure!(each_traded, "a venue did not see each of its orders exactly once");
    let text = format!(
        "all {VENUES} trade on {} of {limit} connections; an order at each of them at once takes {:.0} ms",
        most.get(),
        rounds.p50()
    );
    bench.report.finding("venues", text);
    Ok(())
}

pub async fn broker_restart(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let mut stalls = Vec::new();
    for _ in 0..bench.options.rounds {
        bench.kafka.broker.terminate().await?;
        bench.kafka.run().await?;
        let started = Instant::now();
        ledger.place().await?;
        stalls.push(format!("{:.1?}", started.elapsed()));
    }
    ledger.verify().await?;
    bench.report.finding("broker_restart", format!("an order is acknowledged after {}", stalls.join(", ")));
    Ok(())
}
