//! Limits before the send. `shared/domain` tests their arithmetic; these are about the settings, the reference prices
//! and concurrent intakes.

use super::market;
use crate::console::Visitor;
use crate::operators::command;
use crate::world::{Tenant, TenantFile, World, buy, decimal, sell, with};
use domain::{IncidentKind, Side, State};
use futures_util::future::join_all;
use protocol::faults::OwnOrder;
use rig::Service;
use serde_json::{Value, json};
use std::time::Instant;

const PRICES: &str = "/v1/tenants/acme/reference-prices";

fn gold(order: Value) -> Value {
    with(order, json!({"instrument": "GOLD-USD"}))
}

/// The statuses of 120 orders, sent at once to two intakes.
async fn race(world: &World, client: &Tenant) -> Vec<(u16, Value)> {
    let clients = [0, 1].map(|replica| client.via(&world.ledger.replica(Service::Intake, replica).url()));
    let order = buy("0.01", "100");
    join_all((0..40).map(|turn| clients[turn % 2].submit_many(3, &order))).await.concat()
}

fn count(results: &[(u16, Value)], wanted: u16) -> usize {
    results.iter().filter(|(status, _)| *status == wanted).count()
}

#[tokio::test]
async fn size_and_price_are_bounded_and_a_cancel_is_not() {
    let limits = "min_notional = 10\nmax_notional = 50_000\nmax_quantity = 100\nprice_band = '0.1'";
    let world = World::with(|setup| setup.file.appendix = market("GOLD-USD", limits)).await;
    let acme = &world.acme;
    world.fund(acme, "GOLD", "1000").await;
    acme.submit(gold(buy("1", "2000"))).await.expect_refusal("no_reference_price");

    for (bad, field) in
        [(json!({"GOLD-USD": "2000", "gold": "1"}), "gold"), (json!({"GOLD-USD": 0}), "GOLD-USD")]
    {
        assert_eq!(
            world.operator.put(PRICES, bad).await.expect(400).read::<Value>()["fields"],
            json!([field])
        );
    }
    world.operator.put(PRICES, "").await.expect(400);
    assert_eq!(world.operator.get(PRICES).await.read::<Value>(), json!({"prices": {}}));
    world.operator.put(PRICES, json!({"GOLD-USD": 2000})).await.expect(200);
    for (order, code) in [
        (sell("1000", "0.01"), "above_max_notional"),
        (buy("1000", "0.01"), "above_max_quantity"),
        (sell("1", "1799.99"), "outside_price_band"),
        (buy("0.001", "2000"), "below_min_notional"),
        (buy("3200000", "2000"), "above_max_notional"),
    ] {
        acme.submit(gold(order)).await.expect_refusal(code);
    }
    let order = acme.rest(gold(buy("20", "2200"))).await;
    acme.submit(order.amendment(1, json!({"quantity": "23"}))).await.expect_refusal("above_max_notional");
    acme.submit(order.amendment(1, json!({"price": "2201"}))).await.expect_refusal("outside_price_band");
    assert!(command(&world, &world.operator.secret, "prices acme GOLD-USD=2100").await.contains("2100"));
    order.amend(1, json!({"price": "2201"})).await.reaches(State::VenueConfirmedApplied).await;

    sqlx::raw_sql("UPDATE reference_price SET at = at - interval '61 s'").execute(&world.db).await.unwrap();
    acme.submit(gold(buy("1", "2000"))).await.expect_refusal("no_reference_price");
    order.cancel().await.reaches(State::VenueConfirmedApplied).await;

    let visitor = Visitor::sign_in(&world.operator.url, &world.operator.secret).await;
    assert!(visitor.get("/markets?tenant=acme").await.expect(200).text.contains(">stale<"));
    let form = [("act", "set_price"), ("tenant", "acme"), ("market", "GOLD-USD"), ("price", "1999.5")];
    visitor.post("/markets", &form).await.expect(303);
    assert!(visitor.get("/markets?tenant=acme").await.text.contains("1,999.5"));
    acme.rest(gold(buy("1", "2000"))).await;
    world.finish().await;
}

#[tokio::test]
async fn the_limit_on_open_orders_is_exact_over_two_intakes() {
    let limited = || TenantFile { tenant_lines: "max_open_orders = 25".into(), ..TenantFile::default() };
    let world = World::with(|setup| (setup.replicas, setup.file) = (2, limited())).await;
    let acme = &world.acme;
    let (filled, canceled) = (acme.rest(buy("1", "100")).await, acme.rest(buy("1", "100")).await);

    let results = race(&world, acme).await;
    assert_eq!(count(&results, 202), 23);
    assert_eq!(results.iter().filter(|(_, it)| it["reason"]["code"] == "too_many_open_orders").count(), 97);
    assert_eq!(count(&race(&world, &world.globex).await, 202), 25);

    filled.amend(1, json!({"price": "101"})).await.reaches(State::VenueConfirmedApplied).await;
    world.venue.fill(&filled, "1").await;
    filled.reaches(State::VenueConfirmedFilled).await;
    canceled.cancel().await.reaches(State::VenueConfirmedApplied).await;
    assert_eq!(count(&race(&world, acme).await, 202), 2);

    // Orders count too if they were placed while there was no limit, or by the venue.
    let other = acme.for_account("other");
    world.fund(&other, "USD", "1000").await;
    other.rest(buy("0.01", "100")).await;
    world.apply(&TenantFile::default()).await;
    other.place_many(10, &buy("0.01", "100")).await;
    world.apply(&limited()).await;
    assert_eq!(count(&other.submit_many(15, &buy("0.01", "100")).await, 202), 14);
    let third = acme.for_account("third");
    world.fund(&third, "USD", "1000").await;
    third.rest(buy("0.01", "100")).await;
    let (tenant, account, instrument) = ("acme".into(), "third".into(), "BTC-USD".into());
    let own = OwnOrder {
        tenant,
        account,
        instrument,
        side: Side::Buy,
        quantity: decimal("1"),
        price: Some(decimal("1")),
    };
    world.venue.control.place_own(&own).await.unwrap();
    world.incident(IncidentKind::OrderAdopted).await;
    assert_eq!(count(&third.submit_many(24, &buy("0.01", "100")).await, 202), 23);
    world.finish_with_incidents(&[IncidentKind::OrderAdopted]).await;
}

#[tokio::test]
async fn an_accounts_rate_is_shared_by_all_intakes_and_spares_cancels_and_replays() {
    let world = World::with(|setup| {
        (setup.replicas, setup.file.tenant_lines) = (2, "orders_per_second_per_account = 10".into());
    })
    .await;
    let acme = &world.acme;
    let started = Instant::now();
    let first = acme.rest(buy("1", "100")).await;

    let results = race(&world, acme).await;

    let (admitted, allowed) = (1 + count(&results, 202), 10.0 * (1.0 + started.elapsed().as_secs_f64()));
    assert!(admitted >= 10 && admitted as f64 <= allowed, "{admitted} of {allowed}");
    assert_eq!(results.iter().filter(|(_, it)| it["code"] == "rate_limited").count(), 121 - admitted);
    assert_eq!(world.count("SELECT count(*) FROM intent").await, admitted as i64);
    // One batch is decided at one instant, so its allowance is exact.
    let other = acme.for_account("other");
    world.fund(&other, "USD", "1000").await;
    let order = || other.complete(buy("0.01", "100"));
    let mut intents = Vec::from_iter((0..11).map(|_| order()));
    let amend =
        json!({"kind": "amend", "target": intents[10]["intent_id"], "expected_version": 1, "price": "99"});
    let further = [amend, intents[0].clone(), json!({"kind": "cancel_all"}), first.cancellation()];
    intents.extend(further.map(|intent| other.complete(intent)));
    let reply: Value = acme.api.post("/v1/intents/batch", json!({"intents": intents})).await.read();
    let statuses = Vec::from_iter(reply["results"].as_array().unwrap().iter().map(|it| it["status"].clone()));
    // The `cancel_all` has stopped the order that is replayed.
    assert_eq!(json!(statuses[10..]), json!([429, 429, 422, 202, 202]));
    world.finish().await;
}
