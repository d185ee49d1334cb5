//! The venue's records come late, twice or out of order.

use crate::world::{World, buy, decimal, until};
use domain::{Basis, State};
use serde_json::json;

/// With one partition, a report that has been recorded shows that all earlier ones have.
async fn world_with_reports_in_one_line() -> World {
    World::with(|setup| setup.env.push(("INTENT_LEDGER_PARTITIONS", "1".into()))).await
}

#[tokio::test]
async fn a_late_answer_does_not_reopen_a_filled_order() {
    let world = world_with_reports_in_one_line().await;
    world.venue.inject(|faults| faults.delay_ms = 2_000).await;
    let order = world.acme.place(buy("1", "60000")).await;
    world.venue.receives(&order).await;

    world.venue.fill(&order, "1").await;
    order.reaches(State::VenueConfirmedFilled).await;
    assert_eq!(order.basis().await, Basis::VenueFeed);
    world.venue.inject(|faults| faults.withhold_feed = true).await;
    world.acme.rest(buy("1", "1")).await;

    assert_eq!(order.now().await.state, State::VenueConfirmedFilled);
    assert_eq!(order.fills().await, ["1"]);
    world.acme.has("USD", "940000", "1").await;
    world.venue.speak_again().await;
    world.finish().await;
}

#[tokio::test]
async fn a_fill_during_an_amend_does_not_overfill() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.hold_next_command().await;
    let outdated = order.amend(1, json!({"quantity": "1", "price": "61000"})).await;
    world.venue.receives(&outdated).await;

    world.venue.fill(&order, "0.165").await;
    order.reaches(State::VenueConfirmedPartial).await;
    world.acme.has("USD", "990100", "50935").await;
    world.venue.release().await;
    outdated.is_refused(State::VenueRejected, "version_mismatch").await;
    world.acme.has("USD", "990100", "50100").await;

    order
        .amend(2, json!({"quantity": "1", "price": "61000"}))
        .await
        .reaches(State::VenueConfirmedApplied)
        .await;
    let standing = order.reaches_version(3).await.venue_acknowledgment.unwrap();
    assert_eq!(&standing.quantity.unwrap() - &standing.filled_quantity.unwrap(), decimal("0.835"));
    world.acme.has("USD", "990100", "50935").await;
    world.finish().await;
}

#[tokio::test]
async fn one_fill_by_answer_query_and_feed_moves_money_once() {
    let world = world_with_reports_in_one_line().await;
    let later = world.globex.rest(buy("1", "1")).await;
    world.venue.inject(|faults| faults.withhold_feed = true).await;
    let order = world.acme.place(buy("1", "64000")).await;
    order.reaches(State::VenueConfirmedFilled).await;
    assert_eq!(order.basis().await, Basis::VenueAnswer);

    // A probe is dropped while the link is down, as it is after one slow check.
    until("it is queried", async || {
        world.send_query(&order).await;
        world.venue.arrivals_of(&order).await.queries > 0
    })
    .await;
    world.venue.speak_again().await;
    world.venue.fill(&later, "1").await;
    later.reaches(State::VenueConfirmedFilled).await;

    assert_eq!(order.fills().await, ["1"]);
    world.acme.has("USD", "936000", "0").await;
    world.acme.has("BTC", "101", "0").await;
    world.finish().await;
}
