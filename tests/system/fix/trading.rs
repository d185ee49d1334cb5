//! Orders, amends, cancels and fills in each version, with the engine's dictionary validation on.

use super::{Engine, SCRIPTS, order, start_engine, venue_tables};
use crate::world::{World, decimal, seconds_from_now, with};
use domain::{Basis, IncidentKind, State};
use rig::{Port, Process};
use serde_json::json;
use std::process::Command;

#[tokio::test]
async fn an_order_lives_its_whole_life_in_each_version() {
    let world = World::start().await;
    let mut tables = String::new();
    for (name, version) in [("v42", "4.2"), ("v44", "4.4"), ("v50", "5.0SP2")] {
        let engine = start_engine(&world.dir.path().join(name), version, &["--fee-rate", "0.001"]).await;
        let fix = format!(
            "answer_timeout = '30s'\nfix = {{ version = '{version}', sender_comp_id = 'LEDGER', target_comp_id = 'VENUE', \
             features = ['stop', 'gtd', 'day', 'quote_quantity'] }}"
        );
        tables += &venue_tables(name, &engine.url(), &fix);
        world.add_venues(tables.clone()).await;
        world.is_ready_for(name).await;
        trade(&world, &engine, name).await;
        amend_at_once(&world, &engine, name).await;
        engine.had_nothing_twice().await;
    }
    assert_eq!(world.count("SELECT count(*) FROM step WHERE state = 'UNKNOWN'").await, 0);
    assert!(world.incidents().await.is_empty());
}

/// An amend waits for its order's answer. Its account's later orders wait with it, whatever other accounts do.
async fn amend_at_once(world: &World, engine: &Engine, market: &str) {
    let (client, mut batch) = (world.acme.for_account(&format!("hasty-{market}")), Vec::new());
    let other = world.acme.for_account(&format!("other-{market}"));
    for account in [&client, &other] {
        world.fund(account, "USD", "1000").await;
    }
    for _ in 0..3 {
        let order = with(order("1", "20"), json!({"instrument": market}));
        let placed = client.complete(order.clone());
        let amend =
            json!({"kind": "amend", "target": placed["intent_id"], "expected_version": 1, "price": "19"});
        batch.extend([placed, amend, other.complete(order)]);
    }
    let mut own = Vec::new();
    for (intent, is_own) in client.place_together(batch).await.iter().zip([true, true, false].repeat(3)) {
        intent.reaches_any(&[State::VenueConfirmedLive, State::VenueConfirmedApplied]).await;
        own.extend(is_own.then(|| format!("|11={}|", intent.reference)));
    }
    let received = engine.received().await;
    assert!(
        own.iter().map(|id| received.iter().position(|message| message.contains(id)).unwrap()).is_sorted()
    );
}

async fn trade(world: &World, engine: &Engine, market: &str) {
    let client = world.acme.for_account(market);
    world.fund(&client, "USD", "100000").await;
    let order =
        |quantity, price, more| with(with(order(quantity, price), json!({"instrument": market})), more);

    // The second and third are sent before the first is acknowledged, as far as the client can tell.
    let resting = client.place(order("4", "20", json!({}))).await;
    let amends =
        [resting.amend(1, json!({"price": "15"})).await, resting.amend(2, json!({"price": "12"})).await];
    for amend in &amends {
        amend.reaches(State::VenueConfirmedApplied).await;
    }
    resting.amend(2, json!({"price": "13"})).await.is_refused(State::VenueRejected, "version_mismatch").await;
    engine.fill(&resting, "1", "10").await;
    let second = engine.fill(&resting, "2", "11").await;
    let stated = resting.reaches_version(5).await.venue_acknowledgment.unwrap();
    assert_eq!(stated.filled_notional, Some(decimal("32")));
    client.has("USD", "99967.968", "12.12").await;

    let corrected =
        engine.act(&resting, "correct", json!({"exec_id": second, "quantity": "2", "price": "9"})).await;
    resting.reaches_version(6).await;
    client.has("USD", "99971.972", "12.12").await;
    engine.act(&resting, "bust", corrected).await;
    resting.cancel().await.reaches(State::VenueConfirmedApplied).await;
    engine.fill(&resting, "1", "12").await;
    assert_eq!(resting.reaches_version(9).await.state, State::VenueConfirmedCanceled);
    client.has("USD", "99977.978", "0").await;
    client.has("SOL", "2", "0").await;

    let rejected = client.rest(order("1", "20", json!({"time_in_force": "day", "post_only": true}))).await;
    assert!(matches!(rejected.basis().await, Basis::VenueAnswer | Basis::VenueFeed));
    engine.act(&rejected, "reject", json!({})).await;
    rejected.reaches(State::VenueRejected).await;
    let dated = client
        .rest(order("1", "20", json!({"time_in_force": "gtd", "expires_at": seconds_from_now(600)})))
        .await;
    engine.act(&dated, "expire", json!({})).await;
    dated.is_refused(State::VenueConfirmedCanceled, "expired").await;
    client.has("USD", "99977.978", "0").await;

    let stop =
        client.rest(order("0.01", "70000", json!({"order_type": "stop", "stop_price": "65000"}))).await;
    let for_a_sum = json!({"order_type": "market", "quantity": null, "quote_quantity": "600"});
    client.place(order("1", "60000", for_a_sum)).await.reaches(State::VenueConfirmedFilled).await;
    engine.post("/price", json!({"symbol": "SOL-USD", "price": "66000"})).await;
    stop.reaches(State::VenueConfirmedFilled).await;
    client.has("USD", "98716.718", "0").await;
    client
        .submit(order("1", "20", json!({"reduce_only": true})))
        .await
        .expect_refusal("unsupported_by_venue");
}

#[tokio::test]
async fn the_stock_executor_trades_with_only_the_three_settings() {
    let (world, port) = (World::start().await, Port::reserve().unwrap());
    let mut command = Command::new(format!("{SCRIPTS}/fix-executor"));
    command.args(["--version", "4.4", "--port", &port.address().port().to_string(), "--data"]);
    command.arg(world.dir.path().join("executor"));
    let executor = Process::new(command, world.dir.path().join("executor.log")).unwrap();
    executor.spawn().unwrap();
    let fix = "fix = { version = '4.4', sender_comp_id = 'LEDGER', target_comp_id = 'EXEC' }";
    world.add_venues(venue_tables("engine", &format!("fix://{}", port.address()), fix)).await;

    world.acme.place(order("2", "100")).await.reaches(State::VenueConfirmedFilled).await;

    world.acme.has("SOL", "2", "0").await;
    assert!(world.incidents().await.is_empty());
}

#[tokio::test]
async fn the_audit_finds_a_missing_trade_and_an_order_of_the_venues_own_is_adopted() {
    let world = World::start().await;
    let engine = world.add_engine("").await;
    let resting = world.acme.rest(order("4", "20")).await;

    for (quantity, price) in [("1", "10"), ("2", "11")] {
        engine.act(&resting, "fill", json!({"quantity": quantity, "price": price, "silent": true})).await;
    }
    assert_eq!(world.incident(IncidentKind::RecordConflict).await.reference, Some(resting.reference));
    engine.post("/release", json!({})).await;
    crate::world::until("both trades are booked", async || resting.fills().await.len() == 2).await;
    world.acme.has("USD", "999968", "20.2").await;

    let own = |id: &str, account: &str| {
        let text = format!(
            "11={id}|37={id}|17={id}|1={account}|55=SOL-USD|54=2|38=1|150=F|39=2|32=1|31=9|14=1|151=0|6=9"
        );
        let fields = text.split('|').filter_map(|field| field.split_once('='));
        json!({"msg_type": "8", "fields": Vec::from_iter(fields.map(|(tag, value)| (tag.parse::<u32>().unwrap(), value)))})
    };
    engine.post("/send", own("liquidation", "acme:demo")).await;
    engine.post("/send", own("stray", "nobody")).await;
    world.incident(IncidentKind::OrderAdopted).await;
    assert!(world.incident(IncidentKind::RecordUnreadable).await.detail.contains("names no one account"));
    world.acme.has("SOL", "2", "0").await;
}
