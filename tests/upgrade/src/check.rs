//! What must hold after the upgrade.

use crate::fill::{self, funding, order};
use crate::stage::{Stage, eventually};
use anyhow::{Context, Result, ensure};
use protocol::topics::Topic;
use reqwest::Method;
use rig::{Ledger, Service};
use serde_json::{Value, json};

/// The upgrade adds it, disabled, for an order that the venue made there.
const ADDED_MARKET: &str = "SOL-USD";

/// Starts only intake and the console, so that nothing moves while it is compared.
pub async fn migrate_and_compare(stage: &mut Stage) -> Result<Ledger> {
    let ledger = stage.prepare().await?;
    for service in [Service::Intake, Service::Console] {
        ledger.replica(service, 0).start().await?;
    }
    for (who, path, status, before) in &stage.notes.reads {
        let mut after = stage.get(who, path).await?;
        if let Some(markets) = after.1.get_mut("markets").and_then(Value::as_array_mut) {
            markets.retain(|market| market["instrument"] != ADDED_MARKET);
        }
        // The queue now has cancels first, and this is the changelog's step for the old order.
        if let Some(queue) = after.1.get_mut("escalations").and_then(Value::as_array_mut) {
            queue.sort_by_key(|entry| entry["received_at"].to_string());
        }
        ensure!(
            after.0 == *status && keeps(before, &after.1),
            "{path} read {before}, and now reads {after:?}"
        );
    }
    for (command, before) in &stage.notes.listings {
        let after = fill::listing(stage, &ledger, command).await?;
        let after =
            Vec::from_iter(after.split("\n\n").filter(|table| !table.contains(ADDED_MARKET))).join("\n\n");
        ensure!(after == *before, "`{command}` printed\n{before}\nand now prints\n{after}");
    }
    let (last_id, _) = stage.notes.events.last().context("events were noted")?;
    let (before, after) =
        (json!(stage.notes.events), json!(stage.events_until(|id, _| id == last_id).await?));
    ensure!(keeps(&before, &after), "the stream had {before}, and now has {after}");

    for (id, body) in &stage.notes.submitted {
        let (status, replay) = stage.try_post("acme", "/v1/intents", body).await?;
        ensure!([200, 410, 422].contains(&status), "a retry of `{id}` is a {status}: {replay}");
        ensure!(replay == stage.intent(id).await?, "a retry of `{id}` gives another intent: {replay}");
    }
    let mut other_content = stage.notes.submitted["filled"].clone();
    other_content["price"] = "1".into();
    let (status, conflict) = stage.try_post("acme", "/v1/intents", &other_content).await?;
    ensure!((status, &conflict["fields"]) == (409, &json!(["price"])), "other content gets {conflict}");
    for funding in fill::fundings() {
        ensure!(stage.post("alice", "/v1/tenants/acme/fundings", funding).await?["replayed"] == true);
    }
    stored_fills_are_listed(stage).await?;
    each_balance_has_its_opening(stage).await?;
    books_are_sound(&ledger).await?;
    Ok(ledger)
}

async fn stored_fills_are_listed(stage: &Stage) -> Result<()> {
    let due = [
        (Some("filled"), Some("demo"), "BTC-USD", "buy", "0.5", "64000", "32000", "32"),
        (Some("partial"), Some("demo"), "BTC-USD", "sell", "0.25", "70000", "17500", "17.5"),
        (Some("amended"), Some("demo"), "BTC-USD", "buy", "0.5", "55000", "27500", "27.5"),
        (None, None, "BTC-USD", "sell", "0.1", "63990", "6399", "6.399"),
        (None, Some("other"), ADDED_MARKET, "buy", "1", "100", "100", "0.1"),
    ]
    .map(|(id, account, instrument, side, quantity, price, notional, fee)| {
        json!({
            "intent_id": id, "account": account, "instrument": instrument, "side": side, "kind": "trade",
            "quantity": quantity, "price": price, "notional": notional, "fees": {"USD": fee},
        })
    });
    let fills = stage.get("acme", "/v1/fills").await?.1["fills"].take();
    ensure!(keeps(&json!(due), &fills), "the fills are {fills}");

    // Each is the only row of its order.
    for fill in fills.as_array().into_iter().flatten() {
        let path = format!("/v1/refs/{}", fill["ref"].as_str().context("a fill has a ref")?);
        let totals = stage.get("acme", &path).await?.1["venue_acknowledgment"].take();
        let row = json!({"filled_quantity": fill["quantity"], "filled_notional": fill["notional"], "fees": fill["fees"]});
        ensure!(keeps(&row, &totals), "an order has {totals}, and its fill is {fill}");
    }
    Ok(())
}

async fn each_balance_has_its_opening(stage: &Stage) -> Result<()> {
    for (who, account) in [("acme", "demo"), ("acme", "other"), ("real", "demo")] {
        let balances =
            stage.get(who, &format!("/v1/accounts/{account}/balances")).await?.1["balances"].take();
        let opening = |(asset, balance): (&String, &Value)| json!({"kind": "opening", "asset": asset, "amount": balance["total"]});
        let due = Value::from_iter(balances.as_object().context("there are balances")?.iter().map(opening));
        let movements = stage.get(who, &format!("/v1/movements?account={account}")).await?.1;
        ensure!(keeps(&due, &movements["movements"]), "{account} has {balances}, and {movements}");
    }
    Ok(())
}

async fn books_are_sound(ledger: &Ledger) -> Result<()> {
    let output = ledger.output(&["verify"]).await?;
    ensure!(output.status.success(), "`verify` gives {output:?}");
    Ok(())
}

/// A later release may add members to an object, and change nothing else.
pub fn keeps(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Object(before), Value::Object(after)) => {
            before.iter().all(|(name, value)| after.get(name).is_some_and(|now| keeps(value, now)))
        }
        (Value::Array(before), Value::Array(after)) => {
            before.len() == after.len() && before.iter().zip(after).all(|(value, now)| keeps(value, now))
        }
        _ => before == after,
    }
}

/// The release's services wake up on the migrated database, with an order to send and a fill to book.
pub async fn old_replicas_can_do_nothing(old: &Stage, old_ledger: Ledger, new: &Stage) -> Result<()> {
    let balances = async || new.get("acme", "/v1/accounts/demo/balances").await;
    let arrivals = async || {
        let arrivals = new.control(Method::GET, "arrivals", Value::Null).await?;
        anyhow::Ok(Vec::from_iter(
            arrivals["arrivals"].as_array().into_iter().flatten().map(|it| it["commands"].clone()),
        ))
    };
    let before = (balances().await?, arrivals().await?);
    new.fill_at_venue("partial", "0.05").await?;
    for service in [Service::Relay, Service::Dispatcher, Service::VenueAdapter, Service::Reconciler] {
        old_ledger.replica(service, 0).thaw()?;
    }

    let mut late_order = order("buy", "0.1", "64000");
    late_order["intent_id"] = "late".into();
    ensure!(old.try_post("acme", "/v1/intents", &late_order).await?.0 == 503, "an old intake gave a receipt");
    let withdrawal = funding("late", "USD", "-1");
    ensure!(
        old.try_post("alice", "/v1/tenants/acme/fundings", &withdrawal).await?.0 == 503,
        "an old console paid"
    );
    for (service, complaint) in [
        (Service::Relay, "relay the outbox"),
        (Service::VenueAdapter, "read the catalog"),
        (Service::Reconciler, "sweep"),
    ] {
        let is_refusal = |line: &str| line.contains(complaint) && line.contains("does not exist");
        eventually(async || {
            ensure!(
                old_ledger.replica(service, 0).log().lines().any(is_refusal),
                "the old {service:?} works on"
            );
            Ok(())
        })
        .await?;
    }
    ensure!((balances().await?, arrivals().await?) == before, "an old replica sent an order or moved money");
    Ok(())
}

pub async fn open_work_goes_on(stage: &Stage, ledger: Ledger) -> Result<()> {
    let filled = stage.get("acme", "/v1/intents/filled").await?.1;
    let search = json!({"id": filled["venue_acknowledgment"]["venue_order_id"]});
    let found = stage.post("bob", "/v1/search", search).await?;
    ensure!(
        found["by_venue_order_id"][0]["ref"] == filled["ref"],
        "a search by the venue's id gives {found}"
    );

    stage.post("bob", "/v1/proposals/1/approve", json!({"reason": "Checked."})).await?;
    ensure!(stage.reaches("attested", "NOT_ACCEPTED_FENCED").await?["attested"] == true);

    stage.control(Method::DELETE, "faults", Value::Null).await?;
    ledger.start().await?;
    for id in ["unknown", "unknown-cancel"] {
        stage.reaches(id, "NOT_ACCEPTED_FENCED").await?;
    }
    for id in ["claimed", "received"] {
        stage.reaches(id, "VENUE_CONFIRMED_FILLED").await?;
    }
    let mut first_real_order = order("buy", "0.001", "64000");
    first_real_order["intent_id"] = "first".into();
    stage.post("real", "/v1/intents", first_real_order).await.context("the gate result no longer holds")?;

    // Its price is no longer that of its payload, and that must not put its next record in dispute.
    stage.fill_at_venue("amended", "0.25").await?;
    let partial = stage.intent("partial").await?;
    let rest = json!({"tenant": "acme", "ref": partial["ref"]});
    stage.control(Method::POST, "fill", rest).await?;
    stage.reaches("partial", "VENUE_CONFIRMED_FILLED").await?;
    stage
        .events_until(|_, event| event["ref"] == partial["ref"] && event["state"] == "VENUE_CONFIRMED_FILLED")
        .await?;

    // Bought for 32,000, 27,500, 11,250, 6,400 and 12,800; sold for 70,000 and 6,399; a thousandth of each in fees.
    // Held: a quarter at 45,000, one at 30,000 and one at 100, each with its allowance.
    let due =
        json!({"USD": {"total": "986282.641", "held": "41391.35"}, "BTC": {"total": "10.45", "held": "0"}});
    let balances = stage.get("acme", "/v1/accounts/demo/balances").await?.1;
    ensure!(keeps(&due, &balances["balances"]), "the balances are {balances}");
    unlisted_order_is_still_booked(stage).await?;
    books_are_sound(&ledger).await?;
    let listing = stage.get("acme", "/v1/intents").await?.1;
    let is_issued = |intent: &&Value| intent["kind"] == "cancel" && intent["intent_id"].is_null();
    ensure!(
        listing["intents"].as_array().into_iter().flatten().find(is_issued).is_none(),
        "an old cancel was revived"
    );
    let incidents = stage.get("carol", "/v1/incidents?status=all").await?.1;
    ensure!(incidents["total"] == 3, "the upgrade opened an incident: {incidents}");
    let arrivals = stage.control(Method::GET, "arrivals", Value::Null).await?;
    let is_repeat = |arrival: &Value| arrival["commands"].as_u64() > Some(1);
    ensure!(!arrivals["arrivals"].as_array().into_iter().flatten().any(is_repeat), "sent twice: {arrivals}");

    drop(ledger);
    let topics = bus::Settings {
        topic_prefix: stage.plan.topic_prefix.clone(),
        ..bus::Settings::new(&stage.plan.kafka)
    };
    Ok(bus::Bus::new(topics)?.delete_topics(&Topic::all(["sandbox"])).await?)
}

async fn unlisted_order_is_still_booked(stage: &Stage) -> Result<()> {
    let listing = stage.get("acme", "/v1/intents?account=other").await?.1;
    stage
        .control(Method::POST, "fill", json!({"tenant": "acme", "ref": listing["intents"][0]["ref"]}))
        .await?;
    let due = json!({"USD": {"total": "-200.2", "held": "0"}, "SOL": {"total": "2"}});
    eventually(async || {
        let balances = stage.get("acme", "/v1/accounts/other/balances").await?.1;
        ensure!(keeps(&due, &balances["balances"]), "the other account's balances are {balances}");
        Ok(())
    })
    .await
}
