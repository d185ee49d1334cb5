//! Gives a released ledger one of everything, and notes how it reads.

use crate::stage::{Stage, eventually};
use anyhow::{Context, Result, ensure};
use reqwest::Method;
use rig::{Ledger, Service};
use serde_json::{Value, json};

pub const LISTINGS: [&str; 3] = ["tenant list", "tenant key list acme", "operator list"];

pub fn order(side: &str, quantity: &str, price: &str) -> Value {
    json!({"account": "demo", "instrument": "BTC-USD", "side": side, "order_type": "limit", "quantity": quantity,
           "price": price, "not_after": "2999-01-01T00:00:00Z"})
}

pub fn funding(id: &str, asset: &str, amount: &str) -> Value {
    json!({"funding_id": id, "account": "demo", "asset": asset, "amount": amount})
}

pub fn fundings() -> [Value; 3] {
    [funding("in-1", "USD", "1000000"), funding("in-2", "BTC", "10"), funding("out-1", "USD", "-0.01")]
}

fn cancel(target: &str) -> Value {
    json!({"kind": "cancel", "target": target})
}

fn amend(target: &str, expected_version: u64, price: &str) -> Value {
    json!({"kind": "amend", "target": target, "expected_version": expected_version, "price": price})
}

/// It leaves intake and the console running, and every other service frozen.
pub async fn fill(stage: &mut Stage) -> Result<Ledger> {
    let ledger = stage.prepare().await?;
    for (name, command) in [
        ("acme", "tenant key create acme --label router"),
        ("acme-reader", "tenant key create acme --read-only"),
        ("acme-revoked", "tenant key create acme"),
        ("real", "tenant key create real"),
        ("alice", "operator create alice"),
        ("bob", "operator create bob --tenant acme"),
        ("carol", "operator create carol --role read"),
    ] {
        stage.notes.secrets.insert(name.into(), ledger.run(&Vec::from_iter(command.split(' '))).await?);
    }
    ledger.run(&["tenant", "key", "revoke", "acme", "3"]).await?;
    ledger.start().await?;

    for funding in fundings() {
        stage.post("alice", "/v1/tenants/acme/fundings", funding).await?;
    }
    stage.post("alice", "/v1/tenants/real/fundings", funding("in-1", "USD", "1000")).await?;
    let controls = Vec::from_iter(
        (1..=13).map(|number| json!({"number": number, "verdict": "go", "evidence": "Seen."})),
    );
    let run = json!({"url": stage.venue_url, "test_url": format!("{}/test", stage.venue_url), "controls": controls});
    stage.post("alice", "/v1/tenants/real/markets/BTC-USD/gate", run).await?;

    settled_intents(stage).await?;
    incidents(stage).await?;
    let listing = stage.get("acme", "/v1/intents?limit=1").await?.1;
    stage.notes.cursor = listing["event_cursor"].as_str().context("a listing has a cursor")?.into();
    unsettled_intents(stage, &ledger).await?;
    note_reads(stage, &ledger).await?;
    Ok(ledger)
}

async fn submit(stage: &mut Stage, id: &str, mut body: Value, state: &str) -> Result<Value> {
    body["intent_id"] = id.into();
    stage.try_post("acme", "/v1/intents", &body).await?;
    stage.notes.submitted.insert(id.into(), body);
    stage.reaches(id, state).await
}

async fn settled_intents(stage: &mut Stage) -> Result<()> {
    const LIVE: &str = "VENUE_CONFIRMED_LIVE";
    const APPLIED: &str = "VENUE_CONFIRMED_APPLIED";
    submit(stage, "filled", order("buy", "0.5", "64000.10"), "VENUE_CONFIRMED_FILLED").await?;
    submit(stage, "partial", order("sell", "1", "70000"), LIVE).await?;
    stage.fill_at_venue("partial", "0.25").await?;
    stage.reaches("partial", "VENUE_CONFIRMED_PARTIAL").await?;

    // Its fill is at a price above both its first and its last.
    submit(stage, "amended", order("buy", "1", "50000"), LIVE).await?;
    submit(stage, "amend-up", amend("amended", 1, "55000"), APPLIED).await?;
    stage.fill_at_venue("amended", "0.5").await?;
    submit(stage, "amend-down", amend("amended", 3, "45000"), APPLIED).await?;

    submit(stage, "canceled", order("buy", "1", "40000"), LIVE).await?;
    submit(stage, "cancel", cancel("canceled"), APPLIED).await?;
    submit(stage, "cancel-all", json!({"kind": "cancel_all", "account": "idle"}), APPLIED).await?;
    let mut crossing = order("buy", "1", "65000");
    crossing["post_only"] = true.into();
    submit(stage, "rejected", crossing, "VENUE_REJECTED").await?;
    submit(stage, "refused", order("buy", "1000", "60000"), "REJECTED_PRE_DISPATCH").await?;
    stage.post("acme", "/v1/intents/abandoned/abandon", json!({})).await?;
    submit(stage, "abandoned", order("buy", "1", "1"), "REJECTED_PRE_DISPATCH").await?;

    submit(stage, "erased", order("sell", "0.1", "63000"), "VENUE_CONFIRMED_FILLED").await?;
    stage
        .post("alice", "/v1/tenants/acme/erasures", json!({"intent_id": "erased", "reason": "Asked for."}))
        .await?;

    submit(stage, "survivor", order("buy", "1", "30000"), LIVE).await?;
    for (id, body) in [("fenced", order("buy", "1", "20000")), ("fenced-cancel", cancel("survivor"))] {
        stage.set_faults(json!({"hold_commands": 1})).await?;
        submit(stage, id, body, "NOT_ACCEPTED_FENCED").await?;
    }
    Ok(())
}

async fn incidents(stage: &Stage) -> Result<()> {
    let own = json!({"tenant": "acme", "account": "demo", "instrument": "BTC-USD", "side": "buy", "quantity": "1", "price": "100"});
    stage.control(Method::POST, "orders", own).await?;
    // The release books this one although the tenant has no such market.
    let unlisted = json!({"tenant": "acme", "account": "other", "instrument": "SOL-USD", "side": "buy", "quantity": "2", "price": "100"});
    let reference = stage.control(Method::POST, "orders", unlisted).await?["ref"].take();
    stage.control(Method::POST, "fill", json!({"tenant": "acme", "ref": reference, "quantity": "1"})).await?;
    stage.control(Method::POST, "feed", json!({"unreadable": true})).await?;
    eventually(async || {
        ensure!(stage.get("alice", "/v1/incidents").await?.1["total"] == 3, "three incidents open");
        Ok(())
    })
    .await?;
    stage.post("alice", "/v1/incidents/1/resolve", json!({"reason": "A liquidation."})).await.map(drop)
}

async fn unsettled_intents(stage: &mut Stage, ledger: &Ledger) -> Result<()> {
    stage.set_faults(json!({"hold_commands": 3, "withhold_probes": true})).await?;
    submit(stage, "unknown", order("buy", "1", "10000"), "UNKNOWN").await?;
    submit(stage, "unknown-cancel", cancel("survivor"), "UNKNOWN").await?;
    let last = submit(stage, "attested", order("buy", "1", "9000"), "UNKNOWN").await?;
    let path = format!("/v1/tenants/acme/intents/{}/attestations", last["ref"].as_str().unwrap_or_default());
    stage.post("alice", &path, json!({"fence": true, "evidence": "Their ticket 1."})).await?;
    stage.notes.events = stage.events_until(|_, event| event["ref"] == last["ref"]).await?;

    let freeze = |service| ledger.replica(service, 0).freeze();
    freeze(Service::Reconciler)?;
    freeze(Service::VenueAdapter)?;
    submit(stage, "claimed", order("buy", "0.1", "64000"), "DISPATCHING").await?;
    freeze(Service::Dispatcher)?;
    freeze(Service::Relay)?;
    submit(stage, "received", order("buy", "0.2", "64000"), "RECEIVED").await.map(drop)
}

async fn note_reads(stage: &mut Stage, ledger: &Ledger) -> Result<()> {
    let ids = stage.notes.submitted.keys();
    let of_intents =
        ids.flat_map(|id| ["", "/history"].map(|part| ("acme", format!("/v1/intents/{id}{part}"))));
    let mut reads = Vec::from_iter(of_intents);
    for id in ["amended", "unknown", "attested"] {
        let reference = stage.intent(id).await?["ref"].clone();
        reads.push(("bob", format!("/v1/tenants/acme/intents/{}", reference.as_str().unwrap_or_default())));
    }
    reads.extend(
        [
            ("acme", "/v1/intents?state=open"),
            ("acme", "/v1/accounts/demo/exposure"),
            ("acme-reader", "/v1/accounts/demo/balances"),
            ("acme-revoked", "/v1/accounts/demo/balances"),
            ("acme", "/v1/accounts/other/balances"),
            ("real", "/v1/accounts/demo/balances"),
            ("carol", "/v1/incidents?status=all"),
            ("carol", "/v1/escalations"),
            ("carol", "/v1/proposals"),
            ("carol", "/v1/gates"),
            ("carol", "/v1/actions"),
        ]
        .map(|(who, path)| (who, path.into())),
    );
    for (who, path) in reads {
        let (status, body) = stage.get(who, &path).await?;
        stage.notes.reads.push((who.into(), path, status, body));
    }
    for command in LISTINGS {
        stage.notes.listings.insert(command.into(), listing(stage, ledger, command).await?);
    }
    Ok(())
}

/// The venue has another port in each run.
pub async fn listing(stage: &Stage, ledger: &Ledger, command: &str) -> Result<String> {
    Ok(ledger.run(&Vec::from_iter(command.split(' '))).await?.replace(&stage.venue_url, "VENUE"))
}
