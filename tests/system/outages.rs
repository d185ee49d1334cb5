//! Each dependency goes away and comes back, and no service is restarted for it.

use crate::world::{World, buy, new_id, patient, until, with};
use domain::State;
use rig::Service;
use serde_json::json;

#[tokio::test]
async fn receipts_are_durable_while_kafka_is_down() {
    let world = World::with(|setup| setup.kafka_proxy = true).await;
    world.acme.rest(buy("1", "60000")).await;
    world.kafka_link().cut();

    let order = world.acme.place(patient(buy("1", "60000"))).await;
    world.ledger.replica(Service::Intake, 0).restart().await.unwrap();
    assert_eq!(order.submit_again().await.expect_replay().state, State::Received);
    world.kafka_link().heal();

    order.reaches(State::VenueConfirmedLive).await;
    world.finish().await;
}

#[tokio::test]
async fn orders_wait_unsent_while_the_venue_is_down() {
    let world = World::with(|setup| setup.file.answer_timeout = "30s").await;
    world.venue.process.kill();
    let links_up = "SELECT count(link_up_since) FROM venue";
    until("the link is seen to be down", async || world.count(links_up).await == 0).await;

    let order = world.acme.place(patient(buy("1", "60000"))).await;
    order.reaches(State::Dispatching).await;
    world.acme.has("USD", "1000000", "60000").await;
    world.venue.process.start().await.unwrap();

    order.reaches(State::VenueConfirmedLive).await;
    assert!(!order.was_ever(State::Unknown).await);
    world.finish().await;
}

#[tokio::test]
async fn intake_answers_503_while_postgres_is_down() {
    let mut world = World::start().await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    let body = world.acme.complete(buy("1", "64000"));
    world.crash_postgres().await;

    let (submit, read) = tokio::join!(world.acme.submit(body.clone()), world.acme.get(&resting.id));
    submit.expect_problem(503, "unavailable");
    read.expect_problem(503, "unavailable");
    world.venue.fill(&resting, "1").await;
    world.start_postgres().await;

    resting.reaches(State::VenueConfirmedFilled).await;
    until("intake is back", async || world.acme.submit(body.clone()).await.status != 503).await;
    let order = world.acme.track(body.clone(), &world.acme.submit(body).await.expect_replay());
    order.reaches(State::VenueConfirmedFilled).await;
    world.finish().await;
}

#[tokio::test]
async fn services_wait_for_a_database_that_is_not_up_yet() {
    let mut world = World::start().await;
    for service in Service::ALL {
        world.stop(service).await;
    }
    world.crash_postgres().await;
    for replica in world.ledger.replicas() {
        replica.spawn().unwrap();
    }
    for replica in world.ledger.replicas() {
        replica.answers(&format!("{}/healthz", replica.ops_url())).await.unwrap();
    }

    world.start_postgres().await;

    for replica in world.ledger.replicas() {
        replica.ready().await.unwrap();
    }
    world.acme.rest(buy("1", "60000")).await;
    world.finish().await;
}

#[tokio::test]
async fn a_receipt_whose_commit_reply_was_lost_is_replayed() {
    let world = World::with(|setup| setup.database_proxy = true).await;
    let id = new_id();
    let body = with(buy("1", "60000"), json!({"intent_id": id}));
    let mut commit = world.hold_receipt_of(&id).await;

    let (first, ()) = tokio::join!(world.acme.submit(body.clone()), async {
        commit.is_reached().await;
        world.database_link().cut();
    });
    first.expect(503);
    commit.let_through().await;
    world.database_link().heal();

    until("the receipt shows", async || world.acme.get(&id).await.status == 200).await;
    let order = world.acme.track(body.clone(), &world.acme.submit(body).await.expect_replay());
    order.reaches(State::VenueConfirmedLive).await;
    world.finish().await;
}

#[tokio::test]
async fn a_permit_whose_commit_reply_was_lost_is_neither_used_nor_retaken() {
    let world = World::with(|setup| (setup.database_proxy, setup.file.answer_timeout) = (true, "1s")).await;
    let mut commit = world.hold_permit().await;
    let order = world.acme.place(buy("1", "60000")).await;

    commit.is_reached().await;
    world.database_link().cut();
    world.database_link().heal();
    commit.let_through().await;

    order.reaches(State::NotAcceptedFenced).await;
    assert_eq!(world.venue.arrivals_of(&order).await.commands, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_stalled_link_leaves_the_order_in_doubt_and_held() {
    let world = World::with(|setup| (setup.venue_proxy, setup.file.answer_timeout) = (true, "1s")).await;
    let mut permit = world.hold_permit().await;
    let order = world.acme.place(buy("1", "60000")).await;
    permit.is_reached().await;

    world.venue.link().stall();
    permit.let_through().await;

    order.reaches(State::Unknown).await;
    world.acme.has("USD", "1000000", "60000").await;
    // The sweep can doubt the order before a slow adapter has sent it, which must not find the link healed.
    world.counts(1, "ledger_venue_calls_total", &[("call", "command")]).await;
    world.venue.link().cut();
    world.venue.link().heal();
    order.reaches(State::NotAcceptedFenced).await;
    world.finish().await;
}

#[tokio::test]
async fn an_adapter_that_wakes_with_an_old_permit_meets_the_fence() {
    let world = World::with(|setup| setup.replicas = 2).await;
    let [sleeper, standby] = [0, 1].map(|n| world.ledger.replica(Service::VenueAdapter, n));
    standby.terminate().await.unwrap();
    let mut permit = world.hold_permit().await;
    let order = world.acme.place(buy("1", "64000")).await;
    permit.is_reached().await;

    sleeper.freeze().unwrap();
    permit.let_through().await;
    standby.start().await.unwrap();
    order.reaches(State::NotAcceptedFenced).await;
    let logged = sleeper.log().len();
    sleeper.thaw().unwrap();

    // After a long pause it may give up on the commit's reply, and so on the permit.
    until("the old permit is spent or lost", async || {
        world.venue.arrivals_of(&order).await.commands > 0
            || sleeper.log()[logged..].contains("take send permits")
    })
    .await;
    assert_eq!(world.venue.arrivals_of(&order).await.orders, 0);
    world.acme.has("USD", "1000000", "0").await;
    world.finish().await;
}
