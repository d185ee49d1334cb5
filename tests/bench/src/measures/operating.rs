//! What operators wait for: the console, an audit and the retention clocks.

use super::calls::{Timings, median};
use crate::bench::Bench;
use crate::http::Http;
use crate::load::wait_until;
use crate::systems::{Ledger, System};
use crate::trader::{ACCOUNTS, batch};
use anyhow::{Context, Result};
use hyper::header::{COOKIE, SET_COOKIE};
use hyper::{Method, StatusCode};
use protocol::client::Listing;
use rig::Service;
use std::time::Duration;
use uuid::Uuid;

const PAGES: [&str; 4] = ["/", "/escalations", "/incidents", "/actions"];
const EXPIRING: u64 = 1_000;
const AUDIT_INTERVAL: Duration = Duration::from_millis(100);

pub async fn console(bench: &Bench, ledger: &Ledger) -> Result<Timings> {
    let replica = ledger.services.replica(Service::Console, 0);
    let console = Http::new(&replica.url(), Some(&ledger.operator_token))?;
    let welcome = console.post("/sign-in", format!("token={}", ledger.operator_token)).await?;
    let cookie = welcome.headers.get(SET_COOKIE).context("the console did not sign us in")?.to_str()?;
    let cookie = cookie.split(';').next().unwrap_or_default();
    let page = async |path: &str| {
        console
            .send(console.request(Method::GET, path).header(COOKIE, cookie), "")
            .await?
            .expect(StatusCode::OK)
    };
    let latest = ledger.trader().http.get("/v1/intents?limit=1").await?.json::<Listing>()?.intents.remove(0);
    let timeline = format!("/tenants/bench/intents/{}", latest.reference);
    let metrics = Http::new(&replica.ops_url(), None)?;

    let mut timings = vec![
        median(bench, "console /v1/status", async || console.get("/v1/status").await).await?,
        median(bench, "console /metrics", async || metrics.get("/metrics").await).await?,
        median(bench, "console page of an intent", async || page(&timeline).await).await?,
    ];
    for path in PAGES {
        timings.push(median(bench, &format!("console page {path}"), async || page(path).await).await?);
    }
    Ok(timings)
}

/// Both include the rests that leave room for orders.
pub async fn chores(ledger: &Ledger) -> Result<Timings> {
    let [audit, retention] =
        [audit(ledger).await?, retention(ledger).await?].map(|it| it.as_secs_f64() * 1e3);
    Ok(vec![
        ("audit of the open orders".into(), audit),
        (format!("retention, to expire {EXPIRING}"), retention),
    ])
}

async fn audit(ledger: &Ledger) -> Result<Duration> {
    let services = &ledger.services;
    ledger.apply(&format!("audit_interval = '{AUDIT_INTERVAL:?}'"), "").await?;
    let done = async || services.metric("ledger_audits_total", &[("result", "done")]).await;
    // Each round audits both tenants.
    let end_of_round = async || {
        let round = done().await? as u64 / 2;
        wait_until("an audit is done", async || Ok(done().await? as u64 / 2 > round)).await
    };
    end_of_round().await?;
    let took = end_of_round().await?;
    ledger.apply("", "").await?;
    Ok(took.saturating_sub(AUDIT_INTERVAL))
}

/// The clock walks every event before those of the closed orders, which an unfunded account supplies.
async fn retention(ledger: &Ledger) -> Result<Duration> {
    let (services, http) = (&ledger.services, &ledger.trader().http);
    let ids = Vec::from_iter((0..EXPIRING).map(|_| Uuid::new_v4()));
    http.post("/v1/intents/batch", batch(&ids, || ACCOUNTS)).await?.expect(StatusCode::OK)?;
    let keeping = |age: &str| {
        let clock = format!("[tenants.bench]\nretention.personal_data = '{age}'");
        services.plan().tenant_file.replace("[tenants.bench]", &clock)
    };
    services.apply(&keeping("1s")).await?;
    let last = format!("/v1/intents/{}", ids[ids.len() - 1]);
    let is_gone =
        async || Ok(http.send(http.request(Method::GET, &last), "").await?.status == StatusCode::GONE);
    let took = wait_until("the orders have expired", is_gone).await?;
    services.apply(&keeping("forever")).await?;
    Ok(took)
}
