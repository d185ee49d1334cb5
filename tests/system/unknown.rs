//! An order in doubt stays UNKNOWN until there is evidence (invariant 4).

use crate::world::{Submitted, World, buy, until};
use domain::{Basis, State};
use protocol::faults::{Garble, Silence};

#[tokio::test]
async fn a_timeout_is_not_a_failure() {
    let world = World::start().await;
    world.venue.inject(|faults| faults.silence = Silence::Hang).await;
    world.venue.accept_then_go_silent().await;
    let order = world.acme.place(buy("0.5", "60000")).await;

    order.reaches(State::Unknown).await;
    world.counts(2, "ledger_venue_calls_total", &[("venue", "sandbox"), ("call", "query")]).await;
    assert_eq!(order.submit_again().await.expect_replay().state, State::Unknown);
    world.acme.has("USD", "1000000", "30000").await;
    world.venue.speak_again().await;

    order.reaches(State::VenueConfirmedLive).await;
    world.finish().await;
}

#[tokio::test]
async fn a_garbled_reply_leaves_the_order_to_a_query() {
    let world = World::start().await;
    world.venue.inject(|faults| faults.withhold_feed = true).await;

    for garble in [Garble::NoVersion, Garble::TooFew, Garble::Html, Garble::ServerError] {
        world.venue.inject(|faults| faults.garble = Some(garble)).await;
        let order = world.acme.rest(buy("1", "60000")).await;
        assert!(order.was_ever(State::Unknown).await, "{garble:?}");
        assert_eq!(order.basis().await, Basis::VenueQuery, "{garble:?}");
    }
    world.venue.speak_again().await;
    world.finish().await;
}

async fn fill_and_deny(world: &World) -> Submitted {
    world
        .venue
        .inject(|faults| (faults.drop_answers, faults.withhold_feed, faults.deny_queries) = (1, true, 10))
        .await;
    let order = world.acme.place(buy("1", "64000")).await;
    until("it is queried", async || world.venue.arrivals_of(&order).await.queries > 0).await;
    order
}

#[tokio::test]
async fn a_fence_finds_the_fill_that_queries_deny() {
    let world = World::start().await;

    let order = fill_and_deny(&world).await;

    order.reaches(State::VenueConfirmedFilled).await;
    assert_ne!(world.venue.arrivals_of(&order).await.fences, 0);
    assert!(!order.was_ever(State::NotAcceptedFenced).await);
    world.venue.speak_again().await;
    world.finish().await;
}

#[tokio::test]
async fn ten_denials_without_a_fence_are_no_verdict() {
    let world = World::with(|setup| setup.faults.no_fence = true).await;
    let order = fill_and_deny(&world).await;

    // Left to its back-off, the ledger would take a minute to ask so often.
    until("the truth comes out", async || {
        world.send_query(&order).await;
        let state = order.now().await.state;
        assert!(!state.is_negative(), "{state}");
        state == State::VenueConfirmedFilled
    })
    .await;

    assert!(world.venue.arrivals_of(&order).await.queries > 10);
    world.venue.speak_again().await;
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
