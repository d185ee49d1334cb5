//! The cap on a tenant's UNKNOWN intents.

use crate::world::{TenantFile, World, buy, patient};
use domain::State;
use rig::Service;
use serde_json::json;

#[tokio::test]
async fn at_the_cap_orders_are_refused_and_cancels_go_out() {
    let world = World::with(|setup| setup.file.max_unknown = 2).await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    world.venue.accept_then_go_silent().await;
    for _ in 0..2 {
        world.acme.place(buy("1", "60000")).await.reaches(State::Unknown).await;
    }

    world.acme.submit(buy("1", "60000")).await.expect_refusal("too_many_unknown");
    world.acme.submit(resting.amendment(1, json!({"price": "1"}))).await.expect_refusal("too_many_unknown");
    resting.submit_again().await.expect_replay();
    world.venue.receives(&resting.cancel().await).await;
    world.venue.receives(&world.globex.place(buy("1", "60000")).await).await;

    world.venue.speak_again().await;
    world.settles().await;
    assert_eq!(resting.now().await.state, State::VenueConfirmedCanceled);
    world.acme.rest(buy("1", "60000")).await;
    world.finish().await;
}

#[tokio::test]
async fn at_the_cap_a_queued_order_gets_no_permit() {
    let world = World::start().await;
    world.venue.accept_then_go_silent().await;
    world.acme.place(buy("1", "60000")).await.reaches(State::Unknown).await;
    world.stop(Service::VenueAdapter).await;
    let queued = world.acme.place(patient(buy("1", "60000"))).await;

    world.apply(&TenantFile { max_unknown: 1, ..TenantFile::default() }).await;
    world.ledger.start().await.unwrap();

    world.counts(1, "ledger_commands_dropped_total", &[]).await;
    assert_eq!(world.count("SELECT count(permit_at) FROM intent").await, 1);
    world.venue.speak_again().await;
    queued.reaches(State::VenueConfirmedLive).await;
    world.finish().await;
}
