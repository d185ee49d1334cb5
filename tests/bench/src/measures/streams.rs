//! Event streams under load: one for each account.

use super::Baseline;
use crate::bench::Bench;
use crate::events::Events;
use crate::load::{Latencies, Pace, wait_until};
use crate::systems::{Ledger, Setup, System};
use crate::trader::{ACCOUNTS, account, any_account};
use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};
use uuid::Uuid;

pub async fn streams(bench: &Bench) -> Result<()> {
    let baseline = Baseline::take(bench).await?;
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let (trader, epoch) = (ledger.trader(), Instant::now());
    let cursor = Events::cursor(&trader.http).await?;
    let open = async |number| {
        Events::open(&trader.http, &format!("/v1/events?account={}", account(number)), &cursor).await
    };
    let streams = try_join_all((0..ACCOUNTS).map(open)).await?;

    // An order's id tells when it was due. Random ids lie far beyond the run, and are the warm-up's.
    let (placed, delivered, latencies) = (Cell::new(0), Cell::new(0), RefCell::new(Latencies::default()));
    let place_for = async |account, due: Instant| {
        let id = Uuid::from_u64_pair(rand::random(), (due - epoch).as_nanos() as u64);
        trader.place_as(id, account).await.inspect(|orders| placed.update(|placed| placed + orders))
    };
    let place = async |due| place_for(any_account(), due).await;
    let deliver = |id: Uuid| {
        if let Some(latency) = epoch.elapsed().checked_sub(Duration::from_nanos(id.as_u64_pair().1)) {
            latencies.borrow_mut().push(latency);
            delivered.update(|delivered| delivered + 1);
        }
    };
    let follow = async |mut events: Events| -> Result<()> {
        loop {
            events.read(deliver).await?;
        }
    };
    let load = async {
        // Each stream first catches up by itself, which is not what is timed here.
        try_join_all((0..ACCOUNTS).map(|account| place_for(account, Instant::now()))).await?;
        wait_until("the streams have caught up", async || Ok(delivered.get() >= placed.get())).await?;
        latencies.take();
        for pace in [Pace::PerSecond(1_000), baseline.pace] {
            let row = bench.time_scheduled(&ledger, bench.trial("streams", pace), place).await?;
            wait_until("the streams have shown every order", async || Ok(delivered.get() >= placed.get()))
                .await?;
            ensure!(delivered.get() == placed.get(), "a stream showed an order twice");
            let (latencies, mut text) = (latencies.take(), format!("{pace}: "));
            if matches!(pace, Pace::Clients(_)) {
                text += &format!("{}; ", baseline.compare(row.rate()));
            }
            text += &format!("submit to event p50 {:.2} ms, p99 {:.2} ms", latencies.p50(), latencies.p99());
            bench.report.finding("streams", text);
        }
        Ok(())
    };
    let mut following: FuturesUnordered<_> = streams.into_iter().map(follow).collect();
    tokio::select! {
        outcome = load => outcome,
        Some(failure) = tokio::task::unconstrained(following.next()) => failure,
    }
}
