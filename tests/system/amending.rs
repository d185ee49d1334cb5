//! Amends, and the hold that covers them while they are unsettled.

use crate::world::{World, buy, decimal, new_id, sell};
use domain::State;
use serde_json::json;

#[tokio::test]
async fn an_amend_changes_the_order_and_its_hold() {
    let world = World::start().await;
    let acme = &world.acme;
    let order = acme.rest(buy("1", "60000")).await;

    acme.submit(order.amendment(1, json!({"price": "60000.001"}))).await.expect_refusal("off_tick");
    acme.submit(order.amendment(1, json!({"quantity": "17"}))).await.expect_refusal("insufficient_funds");
    let stray = json!({"kind": "amend", "target": new_id(), "expected_version": 1, "price": "1"});
    acme.submit(stray).await.expect_refusal("target_not_found");
    acme.has("USD", "1000000", "60000").await;

    order
        .amend(1, json!({"quantity": "2", "price": "50000"}))
        .await
        .reaches(State::VenueConfirmedApplied)
        .await;
    let amended = order.reaches_version(2).await.venue_acknowledgment.unwrap();
    assert_eq!((amended.quantity, amended.price), (Some(decimal("2")), Some(decimal("50000"))));
    acme.has("USD", "1000000", "100000").await;
    order.submit_again().await.expect_replay();

    order.amend(2, json!({"price": "64500"})).await.reaches(State::VenueConfirmedApplied).await;
    order.reaches(State::VenueConfirmedFilled).await;
    acme.has("USD", "872000", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn an_amend_in_doubt_holds_the_worst_of_both_until_it_is_fenced() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.hold_next_command().await;

    let amend = order.amend(1, json!({"quantity": "3", "price": "50000"})).await;

    amend.reaches(State::Unknown).await;
    world.acme.has("USD", "1000000", "180000").await;
    world.venue.fill(&order, "0.5").await;
    order.reaches(State::VenueConfirmedPartial).await;
    world.acme.has("USD", "970000", "150000").await;

    world.venue.speak_again().await;
    amend.reaches(State::NotAcceptedFenced).await;
    world.acme.has("USD", "970000", "30000").await;
    world.finish().await;
}

#[tokio::test]
async fn a_smaller_quantity_frees_nothing_until_the_venue_confirms_it() {
    let world = World::start().await;
    let order = world.acme.rest(sell("10", "70000")).await;
    world.venue.accept_then_go_silent().await;

    let amend = order.amend(1, json!({"quantity": "4"})).await;

    amend.reaches(State::Unknown).await;
    world.acme.has("BTC", "100", "10").await;
    world.venue.speak_again().await;
    amend.reaches(State::VenueConfirmedApplied).await;
    world.acme.has("BTC", "100", "4").await;
    world.finish().await;
}
