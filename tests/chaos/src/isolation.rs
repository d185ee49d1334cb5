//! Faults at the venue `limited` that check order and isolation while they last (invariants 9 and 13). An earlier
//! fault may reorder or delay anything, so each begins only once orders flow again, and otherwise returns false.

use crate::clients::Intent;
use crate::stage::{PROBE_ACCOUNT, Stage};
use anyhow::{Context, Result, ensure};
use futures_util::future::try_join_all;
use rig::Service;
use serde::Deserialize;
use serde_json::json;
use std::collections::HashSet;
use std::time::Duration;

/// Ten seconds' worth, so that their messages are repeated while they wait, and other orders have time to pass.
const BACKLOG: usize = 1_000;
const HEALTHY: &str = "BTC-USD";
const LIMITED: &str = "ETH-USD";

#[derive(Deserialize)]
struct Results {
    results: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    body: serde_json::Value,
}

pub async fn backlog_keeps_its_order_and_its_place(stage: &Stage) -> Result<bool> {
    if !orders_flow(stage).await? {
        return Ok(false);
    }
    let mut backlog = place(stage, 0, LIMITED, BACKLOG, 0).await?;
    ensure!(backlog.len() == BACKLOG, "only {} orders of the backlog were admitted", backlog.len());
    goes_live(stage, 0, HEALTHY).await.context("a backlog stopped the other venue")?;
    goes_live(stage, 1, LIMITED).await.context("a backlog stopped the other tenant")?;
    let last = stage.limited_control.arrivals_of(backlog[BACKLOG - 1].reference.parse()?).await?;
    ensure!(last.commands == 0, "other orders waited for the whole backlog");

    tokio::time::sleep(Duration::from_secs(3)).await;
    backlog.extend(place(stage, 0, LIMITED, 1, 30).await?);
    let sent = Vec::from_iter(backlog.into_iter().map(|intent| intent.reference));
    let ours = HashSet::<_>::from_iter(&sent);
    let orders = stage.limited_control.orders().await?;
    let arrived =
        Vec::from_iter(orders.iter().map(|order| order.reference.to_string()).filter(|it| ours.contains(it)));
    // One whose call got a 429 is missing.
    let mut in_order = sent.iter();
    ensure!(arrived.iter().all(|it| in_order.any(|sent| sent == it)), "a backlog reordered an account");
    ensure!(arrived.len() > BACKLOG / 2, "only {} orders of the backlog arrived", arrived.len());
    Ok(true)
}

pub async fn dead_venue_stops_no_other(stage: &Stage) -> Result<bool> {
    if !orders_flow(stage).await? {
        return Ok(false);
    }
    stage.limited_venue.kill();
    healthy_venue_trades(stage).await?;
    stage.limited_venue.start().await?;
    Ok(true)
}

pub async fn refused_topic_stops_no_other(stage: &Stage) -> Result<bool> {
    if !orders_flow(stage).await? {
        return Ok(false);
    }
    stage.kafka.refusing("commands.limited", healthy_venue_trades(stage)).await?;
    Ok(true)
}

async fn healthy_venue_trades(stage: &Stage) -> Result<()> {
    for _ in 0..10 {
        place(stage, 0, LIMITED, 10, 0).await?;
        goes_live(stage, 0, HEALTHY).await.context("trouble at one venue stopped the other")?;
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    Ok(())
}

async fn orders_flow(stage: &Stage) -> Result<bool> {
    let all =
        [(0, HEALTHY), (0, LIMITED), (1, LIMITED)].map(|(tenant, market)| goes_live(stage, tenant, market));
    Ok(try_join_all(all).await.is_ok())
}

async fn goes_live(stage: &Stage, tenant: usize, market: &str) -> Result<()> {
    let reply = submit(stage, tenant, market, 1, 20).await?.remove(0).body;
    ensure!(reply["state"] == "VENUE_CONFIRMED_LIVE", "an order for {market} got {reply}");
    Ok(())
}

/// Orders that rest, waiting up to `seconds` for the venue. Those that get no receipt are left out.
async fn place(
    stage: &Stage,
    tenant: usize,
    market: &str,
    count: usize,
    seconds: u32,
) -> Result<Vec<Intent>> {
    let results = submit(stage, tenant, market, count, seconds).await?;
    Ok(results.into_iter().filter_map(|item| serde_json::from_value(item.body).ok()).collect())
}

async fn submit(stage: &Stage, tenant: usize, market: &str, count: usize, seconds: u32) -> Result<Vec<Item>> {
    let order = |_| {
        json!({"intent_id": format!("probe-{:x}", rand::random::<u128>()), "account": PROBE_ACCOUNT,
               "instrument": market, "side": "buy", "order_type": "limit", "quantity": "1", "price": "1"})
    };
    let request = stage.http.post(format!("{}/v1/intents/batch", stage.url_of(Service::Intake, 0)));
    let request = request.bearer_auth(&stage.keys[tenant]).header("prefer", format!("wait={seconds}"));
    let reply = request.json(&json!({"intents": Vec::from_iter((0..count).map(order))})).send().await?;
    Ok(reply.error_for_status()?.json::<Results>().await?.results)
}
