//! An id names one intent for ever, however it is retried or reused (invariant 1).

use crate::world::{World, buy, decimal, new_id, with};
use client::{Client, Outcome, Request, Side};
use domain::State;
use futures_util::future::join_all;
use rig::Proxy;
use rig::Service;
use serde_json::json;
use std::time::Duration;

#[tokio::test]
async fn retries_after_a_lost_receipt_are_replays() {
    let world = World::start().await;
    let proxy = Proxy::before(world.acme.api.url.trim_start_matches("http://")).await.unwrap();
    let acme = world.acme.via(&format!("http://{}", proxy.address()));
    let body = acme.complete(buy("0.5", "60000"));
    proxy.lose_reply_to("BTC-USD");
    assert!(acme.api.try_post("/v1/intents", &body).await.is_err());
    assert_eq!(proxy.lost_replies(), 1);

    let retry_20_times = async || {
        let replies = join_all((0..20).map(|_| acme.submit(body.clone()))).await;
        Vec::from_iter(replies.into_iter().map(|reply| reply.expect_replay()))
    };
    let order = acme.track(body.clone(), &retry_20_times().await[0]);
    acme.has("USD", "1000000", "30000").await;
    order.reaches(State::VenueConfirmedLive).await;
    world.venue.fill(&order, "0.5").await;
    order.reaches(State::VenueConfirmedFilled).await;

    assert!(retry_20_times().await.iter().all(|replay| replay.state == State::VenueConfirmedFilled));
    acme.has("USD", "970000", "0").await;
    assert_eq!(world.venue.control.arrivals().await.unwrap().len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn awkward_ids_submit_and_read_back() {
    let world = World::start().await;
    let under = |id: &str| with(buy("1", "100"), json!({"intent_id": id}));

    for id in [&"x".repeat(129), ".."] {
        world.acme.submit(under(id)).await.expect_problem(400, "invalid_request");
    }
    for id in [&"x".repeat(128), "a/b?c#%+", "batch", "A", "a"] {
        let order = world.acme.rest(under(id)).await;
        assert_eq!(order.now().await.intent_id.as_deref(), Some(id));
        assert_eq!(order.history().await.pop().unwrap().state, State::VenueConfirmedLive);
    }

    assert_eq!(world.venue.control.orders().await.unwrap().len(), 5);
    world.finish().await;
}

#[tokio::test]
async fn a_cancel_under_its_orders_id_is_a_conflict() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;

    let reply = world.acme.submit(with(order.cancellation(), json!({"intent_id": order.id}))).await;

    reply.expect_problem(409, "payload_conflict");
    assert_eq!(order.now().await.state, State::VenueConfirmedLive);
    assert_eq!(world.count("SELECT count(*) FROM intent").await, 1);
    world.finish().await;
}

#[tokio::test]
async fn a_refusal_for_funds_outlasts_a_funding() {
    let world = World::start().await;
    let id = new_id();
    let too_dear = with(buy("20", "60000"), json!({"intent_id": id}));
    world.acme.submit(too_dear.clone()).await.expect_refusal("insufficient_funds");

    world.fund(&world.acme, "USD", "2000000").await;

    world.acme.submit(too_dear).await.expect_refusal("insufficient_funds");
    let replacement = || with(buy("20", "60000"), json!({"replaces": id}));
    world.acme.rest(replacement()).await;
    world.acme.submit(replacement()).await.expect_refusal("not_replaceable");
    world.acme.has("USD", "3000000", "1200000").await;
    world.finish().await;
}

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
