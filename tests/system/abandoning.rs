//! `abandon`, `replaces` and `not_after`: what a client can do when it has waited long enough.

use crate::world::{World, buy, new_id, seconds_from_now, until, with};
use domain::State;
use futures_util::future::join_all;
use rig::Service;
use serde_json::json;

#[tokio::test]
async fn an_unseen_unsent_or_expired_intent_ends_for_good() {
    let world = World::start().await;
    world.stop(Service::VenueAdapter).await;
    let expiring =
        world.acme.place(with(buy("1", "60000"), json!({"not_after": seconds_from_now(10)}))).await;
    let (unsent, unseen) = (world.acme.place(buy("1", "60000")).await, new_id());
    unsent.reaches(State::Dispatching).await;

    for id in [&unsent.id, &unseen] {
        assert_eq!(world.acme.abandon(id).await.state, State::RejectedPreDispatch);
        let late = with(buy("1", "60000"), json!({"intent_id": id}));
        world.acme.submit(late).await.expect_refusal("abandoned");
    }
    expiring.is_refused(State::RejectedPreDispatch, "expired").await;
    world.acme.has("USD", "1000000", "0").await;

    world.ledger.start().await.unwrap();
    world.acme.rest(buy("1", "60000")).await;
    assert_eq!(world.venue.control.arrivals().await.unwrap().len(), 1);
    world.finish().await;
}

#[tokio::test]
async fn an_intent_that_may_have_gone_out_is_neither_abandoned_nor_replaced() {
    let world = World::start().await;
    world.venue.hold_next_command().await;
    let order = world.acme.place(buy("1", "60000")).await;
    order.reaches(State::Unknown).await;
    let replacement = || with(buy("1", "60001"), json!({"replaces": order.id}));

    assert_eq!(world.acme.abandon(&order.id).await.state, State::Unknown);
    world.acme.submit(replacement()).await.expect_refusal("not_replaceable");

    world.venue.speak_again().await;
    order.reaches(State::NotAcceptedFenced).await;
    let rivals = join_all((0..10).map(|_| world.acme.submit(replacement()))).await;
    let (admitted, refused): (Vec<_>, Vec<_>) = rivals.into_iter().partition(|reply| reply.status == 202);
    assert_eq!(admitted.len(), 1);
    for reply in refused {
        reply.expect_refusal("not_replaceable");
    }
    world.acme.has("USD", "1000000", "60001").await;
    world.finish().await;
}

#[tokio::test]
async fn an_abandon_that_races_the_send_tells_the_truth() {
    let world = World::start().await;
    let mut permit = world.hold_permit().await;
    let order = world.acme.place(buy("1", "60000")).await;
    permit.is_reached().await;

    let (abandoned, ()) = tokio::join!(world.acme.abandon(&order.id), async {
        let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted AND locktype <> 'advisory'";
        until("the abandon waits for the row", async || world.count(waiting).await > 0).await;
        permit.let_through().await;
    });

    assert!(!abandoned.state.is_negative(), "{abandoned:?}");
    order.reaches(State::VenueConfirmedLive).await;
    world.finish().await;
}
