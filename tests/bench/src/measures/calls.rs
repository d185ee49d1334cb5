//! Every call but a new order, timed alone.

use super::operating;
use crate::bench::{Bench, settle};
use crate::events::Events;
use crate::load::{Pace, Window, drive};
use crate::systems::{Ledger, System};
use crate::trader::{PRICE, account, any_account, order};
use anyhow::Result;
use futures_util::future::try_join_all;
use hyper::StatusCode;
use protocol::client::Listing;
use std::time::{Duration, Instant};
use uuid::Uuid;

const CATCH_UP: u64 = 1_000;

/// Milliseconds by call: the median, where a call is repeated.
pub type Timings = Vec<(String, f64)>;

pub async fn all(bench: &Bench, ledger: &Ledger) -> Result<Timings> {
    let (trader, http) = (ledger.trader(), &ledger.trader().http);
    let known: Vec<_> = (0..200).map(|_| (Uuid::new_v4(), any_account())).collect();
    try_join_all(known.iter().map(|(id, account)| trader.place_as(*id, *account))).await?;
    let any_known = || known[rand::random_range(0..known.len())];
    let submit_again = async |price, status| {
        let (id, account) = any_known();
        http.post("/v1/intents", order(id, account, price)).await?.expect(status)
    };
    let read = async |suffix| http.get(&format!("/v1/intents/{}{suffix}", any_known().0)).await;
    let balances = async || http.get(&format!("/v1/accounts/{}/balances", account(any_account()))).await;

    settle(&ledger.processes()).await?;
    let mut timings = vec![
        median(bench, "replay", async || submit_again(PRICE, StatusCode::OK).await).await?,
        median(bench, "conflict", async || submit_again("1", StatusCode::CONFLICT).await).await?,
        median(bench, "read", async || read("").await).await?,
        median(bench, "history", async || read("/history").await).await?,
        median(bench, "balances", balances).await?,
    ];
    timings.extend(listings(bench, ledger).await?);
    timings.extend(operating::console(bench, ledger).await?);
    timings.push((format!("stream catching up on {CATCH_UP}"), catch_up(ledger).await?.as_secs_f64() * 1e3));
    timings.push(("start-up, to a first order".into(), start_up(ledger).await?.as_secs_f64() * 1e3));
    timings.extend(operating::chores(ledger).await?);
    ledger.verify().await?;
    Ok(timings)
}

/// Pages of 100.
pub async fn listings(bench: &Bench, ledger: &Ledger) -> Result<Timings> {
    let list = async |filter: &str| ledger.trader().http.get(&format!("/v1/intents?limit=100{filter}")).await;
    let cursor = list("").await?.json::<Listing>()?.next_cursor.unwrap_or_default();
    let mut timings = Timings::new();
    for (name, filter, by_account) in [
        ("all", "", false),
        ("all, next page", &format!("&cursor={cursor}"), false),
        ("open", "&state=open", false),
        ("partly filled (none)", "&state=VENUE_CONFIRMED_PARTIAL", false),
        ("an account", "", true),
        ("an account's open", "&state=open", true),
    ] {
        let whose =
            || if by_account { format!("&account={}", account(any_account())) } else { String::new() };
        timings.push(median(bench, &format!("list {name}"), async || list(&(whose() + filter)).await).await?);
    }
    Ok(timings)
}

pub async fn median<T>(
    bench: &Bench,
    name: &str,
    call: impl AsyncFn() -> Result<T>,
) -> Result<(String, f64)> {
    let window = Window::after(Duration::from_millis(50), bench.options.window() / 10);
    let sample = drive(Pace::Clients(1), window, async || call().await.map(|_| 1)).await?;
    Ok((name.into(), sample.latencies.p50()))
}

async fn catch_up(ledger: &Ledger) -> Result<Duration> {
    let trader = ledger.trader();
    let cursor = Events::cursor(&trader.http).await?;
    trader.place_many(CATCH_UP, any_account).await?;
    let (start, mut seen) = (Instant::now(), 0);
    let mut events = Events::open(&trader.http, "/v1/events", &cursor).await?;
    while seen < CATCH_UP {
        tokio::time::timeout(Duration::from_secs(60), events.read(|_| seen += 1)).await??;
    }
    Ok(start.elapsed())
}

/// After an orderly stop of every service.
async fn start_up(ledger: &Ledger) -> Result<Duration> {
    ledger.stop().await?;
    let start = Instant::now();
    ledger.services.start().await?;
    ledger.place().await?;
    Ok(start.elapsed())
}
