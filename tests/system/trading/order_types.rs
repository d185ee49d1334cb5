//! Stops, expiries and orders for a sum. The venue carries them out, and the ledger holds their worst case.

use super::market;
use crate::order_command::json_of;
use crate::world::{World, buy, decimal, seconds_from_now, sell, until, with};
use domain::{Feature, State};
use serde_json::json;

#[tokio::test]
async fn a_stop_triggers_while_the_link_is_down() {
    let world = World::start().await;
    let acme = &world.acme;
    let stop = json!({"order_type": "stop", "stop_price": "63000"});
    let stop_loss = acme.rest(with(sell("2", "62000"), stop)).await;
    let buy_stop = json!({"order_type": "stop", "stop_price": "70000"});
    acme.submit(with(with(buy("1", "1"), buy_stop.clone()), json!({"price": null})))
        .await
        .expect_refusal("price_required");
    let untouched = acme.rest(with(buy("1", "71000"), buy_stop)).await;
    acme.has("BTC", "100", "2").await;
    acme.has("USD", "1000000", "71000").await;

    world.venue.inject(|faults| faults.link_down = true).await;
    until("the link is down", async || world.count("SELECT count(link_up_since) FROM venue").await == 0)
        .await;
    world.venue.control.trade_at("BTC-USD", decimal("63000")).await.unwrap();
    assert_eq!(stop_loss.now().await.state, State::VenueConfirmedLive);
    acme.has("BTC", "100", "2").await;
    world.venue.speak_again().await;

    stop_loss.reaches(State::VenueConfirmedFilled).await;
    acme.has("BTC", "98", "0").await;
    acme.has("USD", "1127980", "71000").await;
    untouched.amend(1, json!({"price": "70500"})).await.reaches(State::VenueConfirmedApplied).await;
    acme.has("USD", "1127980", "70500").await;
    world.finish().await;
}

#[tokio::test]
async fn day_and_gtd_orders_expire_and_free_their_holds() {
    let world = World::start().await;
    let acme = &world.acme;
    let gtd = |seconds| {
        with(buy("1", "50000"), json!({"time_in_force": "gtd", "expires_at": seconds_from_now(seconds)}))
    };
    let too_late = acme.submit(gtd(-1)).await.expect_refusal("expired");
    assert!(too_late.reason.unwrap().message.contains("`expires_at`"));
    // Noon at the venue, so that its day does not end by itself during the test.
    let now = chrono::Utc::now();
    let to_noon = chrono::NaiveTime::from_hms_opt(12, 0, 0).unwrap() - now.time();
    let skew = |hours| (to_noon + chrono::TimeDelta::hours(hours)).num_milliseconds() as i32;
    world.venue.inject(|faults| faults.clock_skew_ms = skew(0)).await;
    let patient = json!({"not_after": seconds_from_now(7 * 86_400)});
    let day =
        acme.rest(with(with(buy("1", "60000"), json!({"time_in_force": "day"})), patient.clone())).await;
    let until_the_day_after = acme.rest(with(gtd(3 * 86_400), patient)).await;
    world.venue.fill(&day, "0.25").await;
    day.reaches(State::VenueConfirmedPartial).await;

    world.venue.inject(|faults| faults.clock_skew_ms = skew(12)).await;
    day.is_refused(State::VenueConfirmedCanceled, "expired").await;
    acme.has("USD", "985000", "50000").await;

    world.venue.inject(|faults| faults.clock_skew_ms = skew(96)).await;
    until_the_day_after.is_refused(State::VenueConfirmedCanceled, "expired").await;
    acme.has("USD", "985000", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn a_hundred_dollars_are_spent_across_three_prices() {
    // The house does not quote this market.
    let world = World::with(|setup| setup.file.appendix = market("GOLD-USD", "")).await;
    let (buyer, seller) = (world.acme.for_account("buyer"), world.acme.for_account("seller"));
    world.fund(&buyer, "USD", "100").await;
    world.fund(&seller, "GOLD", "8").await;
    for (quantity, price) in [("1", "20"), ("2", "25"), ("5", "40")] {
        seller.rest(with(sell(quantity, price), json!({"instrument": "GOLD-USD"}))).await;
    }
    let for_a_sum = |sum: &str| json!({"instrument": "GOLD-USD", "side": "buy", "order_type": "market", "quote_quantity": sum});
    buyer.submit(for_a_sum("100.01")).await.expect_refusal("insufficient_funds");

    world.venue.hold_next_command().await;
    let order = buyer.place(with(for_a_sum("100"), json!({"not_after": seconds_from_now(600)}))).await;
    world.venue.receives(&order).await;
    buyer.has("USD", "100", "100").await;
    buyer.submit(order.amendment(1, json!({"price": "30"}))).await.expect_refusal("not_amendable");
    world.venue.release().await;
    world.venue.speak_again().await;

    order.reaches(State::VenueConfirmedFilled).await;
    world.settles().await;
    until("every fill is recorded", async || order.fills().await == ["1", "2", "0.75"]).await;
    buyer.has("USD", "0", "0").await;
    buyer.has("GOLD", "3.75", "0").await;

    let from_the_terminal = json_of(&world, 0, "place buy 10 GOLD-USD --sum").await;
    assert_eq!(from_the_terminal["venue_acknowledgment"]["filled_quantity"], "0.25");
    world.finish().await;
}

#[tokio::test]
async fn a_term_that_the_venue_has_not_declared_is_never_sent() {
    let world =
        World::with(|setup| setup.faults.undeclared_features = vec![Feature::Stop, Feature::ReduceOnly])
            .await;

    for (flags, field) in [("--stop-price 50000", "`order_type`"), ("--reduce-only", "`reduce_only`")] {
        let refused = json_of(&world, 3, &format!("place sell 1 BTC-USD --price 49000 {flags}")).await;
        assert_eq!(refused["reason"]["code"], "unsupported_by_venue");
        assert!(refused["reason"]["message"].as_str().unwrap().contains(field), "{refused}");
    }
    assert!(world.venue.control.arrivals().await.unwrap().is_empty());

    world.venue.inject(|faults| faults.undeclared_features.clear()).await;
    until("stops are offered", async || {
        world.acme.sdk().markets().await.unwrap()[0].features.contains(&Feature::Stop)
    })
    .await;
    let expiry = seconds_from_now(600).to_rfc3339();
    let placed = json_of(
        &world,
        0,
        &format!("place sell 1 BTC-USD --price 49000 --stop-price 50000 --expires-at {expiry}"),
    )
    .await;
    assert_eq!(
        (&placed["payload"]["order_type"], &placed["state"]),
        (&json!("stop_limit"), &json!("VENUE_CONFIRMED_LIVE"))
    );
    world.finish().await;
}
