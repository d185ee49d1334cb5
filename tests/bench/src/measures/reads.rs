//! What a back office asks of a ledger with a past. Two ledgers, one ten times the other, answer each call in turn.

use super::past::{Past, any_trading_account, in_query};
use crate::bench::{Bench, settle};
use crate::events::Events;
use crate::load::Latencies;
use crate::systems::{System, TENANT};
use crate::trader::{ACCOUNTS, account};
use crate::usage::{Part, Parts};
use anyhow::{Context, Result, ensure};
use chrono::TimeDelta;
use http_body_util::BodyExt;
use hyper::header::ACCEPT;
use hyper::{Method, StatusCode};
use rig::Service;
use serde_json::{Value, json};
use std::time::Instant;
use uuid::Uuid;

const WARM_UP_CALLS: usize = 3;
const FEWEST_CALLS: usize = 15;

/// See [`fill_in`] for the braces.
const READS: [(&str, &str); 8] = [
    ("read by ref", "/v1/refs/{ref}"),
    ("history by ref", "/v1/refs/{ref}/history"),
    ("history by ref, a page", "/v1/refs/{ref}/history?limit=2"),
    ("markets", "/v1/markets"),
    ("positions", "/v1/accounts/{account}/positions"),
    ("balances a day back", "/v1/accounts/{account}/balances?at={last day}"),
    ("balances halfway back", "/v1/accounts/{account}/balances?at={midway}"),
    ("balances now", "/v1/accounts/{account}/balances"),
];

/// What all three listings take.
const SHARED_FILTERS: [(&str, &str); 7] = [
    ("all", ""),
    ("newest first", "order=desc"),
    ("a day", "from={midway}&to={a day later}"),
    ("up to a date, newest first", "to={midway}&order=desc"),
    ("a later page", "cursor={cursor}"),
    ("an account", "account={account}"),
    ("an account, newest first", "account={account}&order=desc"),
];
const MARKET_FILTERS: [(&str, &str); 3] = [
    ("a common market", "instrument=BTC-USD"),
    ("an uncommon market", "instrument=UNCOMMON-USD"),
    ("a rare market", "instrument=RARE-USD"),
];
const INTENT_FILTERS: [(&str, &str); 6] = [
    ("cancels", "kind=cancel"),
    ("orders", "kind=place"),
    ("several states", "state=VENUE_CONFIRMED_CANCELED,VENUE_CONFIRMED_PARTIAL,UNKNOWN"),
    ("closed", "state=closed"),
    ("partly filled", "state=VENUE_CONFIRMED_PARTIAL"),
    ("received", "state=RECEIVED"),
];
const ASSET_FILTERS: [(&str, &str); 3] = [
    ("a common asset", "asset=BTC"),
    ("an uncommon asset", "asset=UNCOMMON"),
    ("a rare asset", "asset=RARE"),
];

pub async fn reads(bench: &Bench) -> Result<()> {
    // The first ledger warms the broker up, and the orders that this leaves matter less in the larger.
    let large = Past::seed(bench, bench.options.stored / 5).await?;
    let small = Past::seed(bench, bench.options.stored / 50).await?;
    let both = Both { bench, pasts: [&small, &large] };
    for past in both.pasts {
        settle(&past.ledger.processes()).await?;
    }
    let heading = format!("{:<40}{:>10}{:>10}  ratio", "median ms among", small.intents, large.intents);
    bench.report.finding("reads", heading);

    for (name, path) in READS {
        both.time(name, "", async |past| get(past, path).await).await?;
    }
    for (listing, own_filters) in [
        ("intents", [&MARKET_FILTERS[..], &INTENT_FILTERS].concat()),
        ("fills", MARKET_FILTERS.into()),
        ("movements", ASSET_FILTERS.into()),
    ] {
        for (name, filter) in SHARED_FILTERS.into_iter().chain(own_filters) {
            both.time_page(listing, name, filter).await?;
        }
    }
    both.time("a stream from a time, to its first event", "", first_event).await?;
    both.time_transfers().await?;

    // A million intents have 2.35 million movements, so the last 43% have just over a million.
    export(bench, &large, "movements", &format!("from={}", in_query(large.time_at(57)))).await?;
    export(bench, &large, "fills", "").await?;
    let verified = [verify(&small).await?, verify(&large).await?];
    both.report("verify, which reads everything", verified, "");
    tokio::try_join!(small.ledger.verify(), large.ledger.verify()).map(drop)
}

struct Both<'a> {
    bench: &'a Bench,
    pasts: [&'a Past; 2],
}

impl Both<'_> {
    async fn time(&self, name: &str, note: &str, call: impl AsyncFn(&Past) -> Result<()>) -> Result<()> {
        for past in self.pasts.repeat(WARM_UP_CALLS) {
            call(past).await.with_context(|| name.to_owned())?;
        }
        let (mut latencies, mut calls) = (<[Latencies; 2]>::default(), 0);
        let until = Instant::now() + self.bench.options.window() / 2;
        while calls < FEWEST_CALLS || Instant::now() < until {
            for (past, latencies) in self.pasts.iter().zip(&mut latencies) {
                latencies.time(call(past)).await?;
            }
            calls += 1;
        }
        self.report(name, latencies.map(|latencies| latencies.p50()), note);
        Ok(())
    }

    /// Shows the rows on each page too, since only pages of one length compare.
    async fn time_page(&self, listing: &str, name: &str, filter: &str) -> Result<()> {
        let (mut paths, mut rows) = (Vec::new(), Vec::new());
        for past in self.pasts {
            let page = async |filter: &str| {
                let path = fill_in(past, &format!("/v1/{listing}?limit=100&{filter}"));
                past.ledger.trader().http.get(&path).await?.json::<Value>()
            };
            let midway = page("from={midway}").await?;
            let filter =
                filter.replace("{cursor}", midway["next_cursor"].as_str().context("no page follows")?);
            rows.push(page(&filter).await?[listing].as_array().context("the reply has no rows")?.len());
            paths.push(format!("/v1/{listing}?limit=100&{filter}"));
        }
        let note = format!("  ({} and {} rows)", rows[0], rows[1]);
        self.time(&format!("{listing}: {name}"), &note, async |past| {
            get(past, &paths[self.place_of(past)]).await
        })
        .await
    }

    async fn time_transfers(&self) -> Result<()> {
        let consoles = [self.pasts[0].ledger.console()?, self.pasts[1].ledger.console()?];
        let transfer = async |past: &Past| {
            let (id, from, to) = (Uuid::new_v4().to_string(), any_trading_account(), account(ACCOUNTS - 1));
            let body = json!({"transfer_id": id, "from": from, "to": to, "asset": "USD", "amount": "1"});
            let path = format!("/v1/tenants/{TENANT}/transfers");
            consoles[self.place_of(past)]
                .post(&path, body.to_string())
                .await?
                .expect(StatusCode::OK)
                .map(drop)
        };
        self.time("a transfer", "", transfer).await
    }

    fn place_of(&self, past: &Past) -> usize {
        std::ptr::eq(past, self.pasts[1]).into()
    }

    fn report(&self, name: &str, [small, large]: [f64; 2], note: &str) {
        let text = format!("{name:<40}{small:>10.2}{large:>10.2}{:>6.2}x{note}", large / small);
        self.bench.report.finding("reads", text);
    }
}

/// A ref and an account are drawn anew for each call.
fn fill_in(past: &Past, path: &str) -> String {
    let day = TimeDelta::days(1);
    path.replace("{ref}", past.any_ref())
        .replace("{account}", &any_trading_account())
        .replace("{midway}", &in_query(past.time_at(50)))
        .replace("{a day later}", &in_query(past.time_at(50) + day))
        .replace("{last day}", &in_query(past.time_at(100) - day))
}

async fn get(past: &Past, path: &str) -> Result<()> {
    past.ledger.trader().http.get(&fill_in(past, path)).await.map(drop)
}

async fn first_event(past: &Past) -> Result<()> {
    let path = fill_in(past, "/v1/events?from={midway}");
    Events::open(&past.ledger.trader().http, &path, "").await?.first().await
}

/// Intake starts afresh, so that its peak is this file's and not that of the seeding's orders.
async fn export(bench: &Bench, past: &Past, listing: &str, filter: &str) -> Result<()> {
    let (intake, http) = (past.ledger.services.replica(Service::Intake, 0), &past.ledger.trader().http);
    http.hang_up();
    intake.restart().await?;
    let process = Parts(vec![("intake", Part::of(intake))]);
    let (at_rest, started) = (process.memory_mib(), Instant::now());

    let request = http.request(Method::GET, &format!("/v1/{listing}?{filter}")).header(ACCEPT, "text/csv");
    let mut file = http.open(request).await?;
    ensure!(file.status() == StatusCode::OK, "an export answered {}", file.status());
    let (mut lines, mut bytes) = (0, 0);
    while let Some(frame) = file.frame().await {
        let chunk = frame?.into_data().unwrap_or_default();
        lines += chunk.iter().filter(|byte| **byte == b'\n').count();
        bytes += chunk.len();
    }
    let text = format!(
        "{} {listing} as CSV, {} MiB, in {:.1?}; intake peaks at {:.0} MiB, from {at_rest:.0} at rest",
        lines.checked_sub(1).context("the file has no header")?,
        bytes >> 20,
        started.elapsed(),
        process.memory_mib(),
    );
    bench.report.finding("reads", text);
    Ok(())
}

/// In milliseconds. It fails unless the books add up.
async fn verify(past: &Past) -> Result<f64> {
    let started = Instant::now();
    eprintln!("{}", past.ledger.services.run(&["verify"]).await?);
    Ok(started.elapsed().as_secs_f64() * 1e3)
}
