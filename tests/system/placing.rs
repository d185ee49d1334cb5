//! An order's way to the venue and back.

use crate::world::{World, buy};
use domain::State;

#[tokio::test]
async fn an_order_fills_and_moves_the_money() {
    let world = World::start().await;
    let order = world.acme.place(buy("0.5", "64000.10")).await;

    order.reaches(State::VenueConfirmedFilled).await;

    world.acme.has("USD", "968000", "0").await;
    world.acme.has("BTC", "100.5", "0").await;
    assert_eq!(world.venue.arrivals_of(&order).await.commands, 1);
    world.finish().await;
}
