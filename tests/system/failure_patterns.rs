//! Four ways in which gateways come to make duplicate or phantom orders.

use crate::world::{World, buy, decimal, sell, until, with};
use client::{Client, Outcome, Request, Side};
use domain::{Basis, State};
use rig::Service;
use serde_json::json;
use std::time::Duration;

#[tokio::test]
async fn a_failover_does_not_create_a_second_order() {
    let world = World::with(|setup| setup.replicas = 2).await;
    let [primary, secondary] = [0, 1].map(|n| world.ledger.replica(Service::Intake, n));
    let sdk = Client::with_urls([primary.url(), secondary.url()], &world.acme.api.secret).unwrap();
    let request = Request::limit("demo", "BTC-USD", Side::Buy, 10.into(), 60_000.into());
    primary.freeze().unwrap();

    let (stalled, retried) = tokio::join!(world.acme.submit(json!(request)), async {
        let sdk = sdk.attempt_timeout(Duration::from_secs(1));
        assert!(sdk.submit(&request).await.outcome.intent().is_some());
        let verdict = sdk.verdict(request.id(), Duration::from_secs(60)).await;
        primary.thaw().unwrap();
        verdict
    });

    let Outcome::Confirmed(order) = retried else { panic!("{retried:?}") };
    assert_eq!(stalled.expect_replay().reference, order.reference);
    assert_eq!(world.venue.control.orders().await.unwrap().len(), 1);
    world.acme.has("USD", "1000000", "600000").await;
    world.finish().await;
}

#[tokio::test]
async fn a_reused_key_with_other_content_is_a_conflict() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;

    let edited = world.acme.submit(with(order.body.clone(), json!({"price": "61000"}))).await;

    assert_eq!(edited.expect_problem(409, "payload_conflict")["fields"], json!(["price"]));
    assert_eq!(world.metric("ledger_payload_conflicts_total", &[]).await, 1.0);
    let standing = order.submit_again().await.expect_replay().venue_acknowledgment.unwrap();
    assert_eq!(standing.price, Some(decimal("60000")));
    world.finish().await;
}

#[tokio::test]
async fn the_reconciler_declares_no_verdict_on_an_order_that_is_merely_late() {
    let world = World::with(|setup| setup.faults.no_fence = true).await;
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    let order = world.acme.place(buy("10", "64000")).await;

    until("it is denied thrice", async || world.venue.arrivals_of(&order).await.queries >= 3).await;
    assert_eq!(order.now().await.state, State::Unknown);
    world.acme.submit(buy("10", "64000")).await.expect_refusal("insufficient_funds");
    world.venue.release().await;

    order.reaches(State::VenueConfirmedFilled).await;
    world.acme.has("USD", "360000", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn the_reconciler_frees_a_hold_only_behind_a_fence() {
    let world = World::start().await;
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    let order = world.acme.place(buy("10", "64000")).await;

    order.reaches(State::NotAcceptedFenced).await;
    world.venue.release().await;

    assert_eq!(order.basis().await, Basis::VenueFence);
    assert_eq!(world.venue.arrivals_of(&order).await.orders, 0);
    world.acme.has("USD", "1000000", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn two_tenants_ids_do_not_collide() {
    let world = World::start().await;
    let first = world.acme.rest(with(buy("1", "60000"), json!({"intent_id": "1"}))).await;
    let (taken, unused) = (world.globex.get("1").await, world.globex.get("2").await);
    assert_eq!(taken.expect(404).text, unused.text);

    let second = world.globex.rest(with(sell("2", "70000"), json!({"intent_id": "1"}))).await;
    second.cancel().await.reaches(State::VenueConfirmedApplied).await;

    assert_ne!(first.reference, second.reference);
    assert_eq!(second.now().await.state, State::VenueConfirmedCanceled);
    assert_eq!(first.now().await.state, State::VenueConfirmedLive);
    world.finish().await;
}
