//! Replicas that are replaced under load, and a ledger that cannot keep up.

use crate::world::{World, buy, decimal, patient, until};
use client::{Client, Request, Side};
use domain::State;
use rig::Service;
use std::cell::Cell;

#[tokio::test]
async fn a_rolling_restart_under_load_makes_nothing_unknown_or_expired() {
    // On a busy machine, answers can wait out a rebalance for longer than the usual timeout.
    let world = World::with(|setup| (setup.replicas, setup.file.answer_timeout) = (2, "30s")).await;
    let intakes = world.ledger.replicas_of(Service::Intake).map(|intake| intake.url());
    let client = Client::with_urls(intakes, &world.acme.api.secret).unwrap();
    let (is_over, placed) = (Cell::new(false), Cell::new(0));

    let trade = async {
        while !is_over.get() {
            let order = || Request::limit("demo", "BTC-USD", Side::Buy, decimal("0.0001"), decimal("60000"));
            for reply in client.submit_batch(&[order(), order()]).await {
                assert!(reply.outcome.intent().is_some(), "{reply:?}");
                placed.set(placed.get() + 1);
            }
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            until("the ledger keeps up", async || world.unsettled().await < 20).await;
        }
    };
    let roll = async {
        for replica in world.ledger.replicas() {
            let before = placed.get();
            until("orders are flowing", async || placed.get() > before).await;
            assert!(replica.terminate().await.unwrap().success());
            replica.start().await.unwrap();
        }
        is_over.set(true);
    };
    tokio::join!(trade, roll);

    world.settles().await;
    assert_eq!(
        world.count("SELECT count(*) FROM intent WHERE state = 'VENUE_CONFIRMED_LIVE'").await,
        placed.get()
    );
    assert_eq!(world.count("SELECT count(*) FROM step WHERE state = 'UNKNOWN'").await, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_backlog_sheds_new_orders_and_not_cancels_until_it_has_drained() {
    let world =
        World::with(|setup| (setup.file.audit_interval, setup.file.answer_timeout) = ("1h", "30s")).await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    let order = || world.acme.complete(patient(buy("0.0001", "60000")));
    world.stop(Service::Dispatcher).await;

    let backlog = patient(buy("0.0001", "60000"));
    futures_util::future::join_all((0..5).map(|_| world.acme.place_many(1_000, &backlog))).await;
    until("an order is shed", async || world.acme.api.post("/v1/intents", order()).await.status == 429).await;
    let cancel = resting.cancel().await;
    world.globex.place(patient(buy("1", "60000"))).await;

    world.ledger.start().await.unwrap();
    cancel.reaches(State::VenueConfirmedApplied).await;
    until("orders are taken again", async || world.acme.api.post("/v1/intents", order()).await.status == 202)
        .await;
    world.finish().await;
}
