//! A row from a later release, or a corrupt one, is not sent and holds up nothing else.

use super::run;
use crate::world::{World, buy, seconds_from_now, until, with};
use domain::{IncidentKind, State};
use protocol::client::Listing;
use rig::Service;
use serde_json::json;

#[tokio::test]
async fn a_row_that_cannot_be_read_gets_no_permit_and_its_batch_goes_on() {
    let world = World::start().await;
    world.stop(Service::Dispatcher).await;
    let place = async |id: &str| {
        let fields = json!({"intent_id": id, "not_after": seconds_from_now(600)});
        world.acme.place(with(buy("0.1", "60000"), fields)).await
    };
    let (first, later, corrupt, last) =
        (place("first").await, place("later").await, place("corrupt").await, place("last").await);
    let spoil = "
        UPDATE intent SET format = 2 WHERE intent_id = 'later';
        UPDATE intent SET payload = replace(payload, 'gtc', 'gtx') WHERE intent_id = 'corrupt'";
    run(&world, spoil).await;
    world.ledger.start().await.unwrap();

    first.reaches(State::VenueConfirmedLive).await;
    last.reaches(State::VenueConfirmedLive).await;
    assert_eq!(world.count("SELECT count(*) FROM intent WHERE permit_at IS NOT NULL").await, 2);
    world.acme.api.post("/v1/intents/later/abandon", json!({})).await.expect(503);
    assert_eq!(world.acme.api.get("/v1/intents").await.read::<Listing>().intents.len(), 4);

    // The sweep keeps their timers, so they go out once a replica can read them.
    let was_postponed = "
        SELECT count(DISTINCT ref) FROM intent JOIN watch ON ref = ANY (refs)
        WHERE permit_at IS NULL AND watch.due_at > intent.due_at + interval '500 ms'";
    until("the sweep has met both", async || world.count(was_postponed).await == 2).await;
    run(&world, "UPDATE intent SET format = 1, payload = replace(payload, 'gtx', 'gtc')").await;
    later.reaches(State::VenueConfirmedLive).await;
    corrupt.reaches(State::VenueConfirmedLive).await;
    world.finish().await;
}

#[tokio::test]
async fn such_a_row_does_not_stall_a_recovery_and_is_never_sent_after_it() {
    let world = World::start().await;
    world.stop(Service::Dispatcher).await;
    let order = world.acme.place(buy("0.1", "60000")).await;
    run(&world, "UPDATE intent SET format = 2").await;
    world.store().declare_history_lost("a test").await.unwrap();
    world.ledger.start().await.unwrap();

    let is_over = "SELECT count(*) FROM venue, ledger_state WHERE synced_boot IS NOT NULL AND is_intact";
    until("the recovery is over", async || world.count(is_over).await == 1).await;
    run(&world, "UPDATE intent SET format = 1").await;
    order.reaches(State::NotAcceptedFenced).await;
    world.finish_with_incidents(&[IncidentKind::HistoryLost]).await;
}
