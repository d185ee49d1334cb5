//! Clients retry, misspell and reuse.

use crate::world::{TenantFile, World, buy, decimal, eventually, new_id, seconds_from_now, with};
use domain::State;
use futures_util::future::join_all;
use rig::Proxy;
use serde_json::json;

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
async fn numbers_are_read_exactly() {
    let world = World::start().await;
    let submit = async |id: &str, quantity: &str| {
        let body = world.acme.complete(with(buy("QUANTITY", "2.05"), json!({"intent_id": id})));
        world.acme.api.post("/v1/intents", body.to_string().replace("\"QUANTITY\"", quantity)).await
    };

    let half: client::Intent = submit("half", "\"0.50\"").await.expect(202).read();
    for spelling in ["0.5", "5e-1"] {
        assert_eq!(submit("half", spelling).await.expect_replay().payload_hash, half.payload_hash);
    }
    submit("float", "0.30000000000000004").await.expect_refusal("off_lot");
    submit("tiny", "1e-8").await.expect(202);
    submit("huge", "1e999999999").await.expect_problem(400, "invalid_request");

    world.settles().await;
    world.acme.has("USD", "1000000", "1.0250000205").await;
    assert_eq!(world.venue.control.orders().await.unwrap()[0].price, Some(decimal("2.05")));
    world.finish().await;
}

#[tokio::test]
async fn clock_drift_expires_orders_and_never_cancels() {
    let world = World::start().await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    let past = || json!({"not_after": seconds_from_now(-60)});

    let stale = world.acme.submit(with(buy("1", "60000"), past())).await.expect_refusal("expired");
    world.venue.inject(|faults| faults.clock_skew_ms = 60_000).await;
    world.acme.place(buy("1", "60000")).await.is_refused(State::VenueRejected, "expired").await;
    world.acme.place(with(resting.cancellation(), past())).await.reaches(State::VenueConfirmedApplied).await;

    assert_eq!(world.venue.control.arrivals_of(stale.reference).await.unwrap().commands, 0);
    world.acme.has("USD", "1000000", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn a_coarser_lot_does_not_trap_a_live_order() {
    let world = World::start().await;
    let order = world.acme.rest(buy("0.123", "100")).await;

    world.apply(&TenantFile { lot: "0.1", ..TenantFile::default() }).await;
    eventually(async || {
        let reply = world.acme.submit(buy("0.123", "100")).await;
        if reply.status == 202 { Err("for the new lot".into()) } else { Ok(reply.expect_refusal("off_lot")) }
    })
    .await;

    order.submit_again().await.expect_replay();
    order.amend(1, json!({"price": "101"})).await.reaches(State::VenueConfirmedApplied).await;
    order.cancel().await.reaches(State::VenueConfirmedApplied).await;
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
