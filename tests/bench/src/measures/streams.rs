//! Event streams under load: one for each account.

use super::Baseline;
use crate::bench::Bench;
use crate::http::Http;
use crate::load::{Latencies, Pace, wait_until};
use crate::systems::{Ledger, Setup, System};
use crate::trader::{ACCOUNTS, Intent, account, any_account};
use anyhow::{Context, Result, ensure};
use domain::State;
use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{Method, StatusCode};
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};
use uuid::Uuid;

pub struct Events {
    body: Incoming,
    unfinished: Vec<u8>,
}

impl Events {
    /// With an empty cursor, it begins where `path` says, or else now.
    pub async fn open(http: &Http, path: &str, cursor: &str) -> Result<Self> {
        let response = http.open(http.request(Method::GET, path).header("last-event-id", cursor)).await?;
        ensure!(response.status() == StatusCode::OK, "a stream answered {}", response.status());
        Ok(Self { body: response.into_body(), unfinished: Vec::new() })
    }

    /// A cursor from which a stream shows only what happens from now on.
    pub async fn cursor(http: &Http) -> Result<String> {
        Ok(http.get("/v1/intents?limit=1").await?.json::<protocol::client::Listing>()?.event_cursor)
    }

    /// Waits for an event, which must be about an intent.
    pub async fn first(mut self) -> Result<()> {
        loop {
            let frame = self.body.frame().await.context("a stream ended")??;
            self.unfinished.extend_from_slice(&frame.into_data().unwrap_or_default());
            let mut lines = self.unfinished.split_inclusive(|byte| *byte == b'\n');
            if let Some(data) = lines.find_map(|line| line.strip_prefix(b"data:")?.strip_suffix(b"\n")) {
                return serde_json::from_slice::<Intent>(data).map(drop).context("unexpected event");
            }
        }
    }

    /// Waits until the ledger ends the stream.
    pub async fn end(self) -> Result<()> {
        Ok(self.body.collect().await.map(drop)?)
    }

    /// Waits for more of the stream, and passes on the orders that it shows as live.
    pub async fn read(&mut self, mut live: impl FnMut(Uuid)) -> Result<()> {
        let frame = self.body.frame().await.context("a stream ended")??;
        self.unfinished.extend_from_slice(&frame.into_data().unwrap_or_default());
        let whole = self.unfinished.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
        for data in
            str::from_utf8(&self.unfinished[..whole])?.lines().filter_map(|line| line.strip_prefix("data:"))
        {
            let intent: Intent =
                serde_json::from_str(data).with_context(|| format!("unexpected event: {data}"))?;
            if intent.state == State::VenueConfirmedLive {
                live(intent.intent_id.parse()?);
            }
        }
        self.unfinished.drain(..whole);
        Ok(())
    }
}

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
