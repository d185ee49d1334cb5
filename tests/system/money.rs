//! Holds and balances at every step.

use crate::world::{World, buy, decimal, sell, with};
use domain::State;
use futures_util::future::join_all;
use rig::Service;
use serde_json::json;

#[tokio::test]
async fn two_hundred_buys_against_funds_for_fifty_admit_fifty() {
    let world = World::with(|setup| setup.replicas = 2).await;
    let clients = [0, 1].map(|n| world.acme.via(&world.ledger.replica(Service::Intake, n).url()));

    let replies = join_all((0..200).map(|n| clients[n % 2].submit(buy("1", "20000")))).await;

    let (admitted, refused): (Vec<_>, Vec<_>) = replies.into_iter().partition(|reply| reply.status == 202);
    assert_eq!(admitted.len(), 50);
    for reply in refused {
        reply.expect_refusal("insufficient_funds");
    }
    world.settles().await;
    world.acme.has("USD", "1000000", "1000000").await;
    assert_eq!(world.venue.control.orders().await.unwrap().len(), 50);
    world.finish().await;
}

#[tokio::test]
async fn a_batch_whose_sum_is_not_covered_admits_each_order_that_is() {
    let world = World::start().await;
    let order = |quantity| world.acme.complete(buy(quantity, "50000"));

    let batch = json!({"intents": [order("15"), order("6"), order("5"), order("0.1")]});
    let reply: serde_json::Value = world.acme.api.post("/v1/intents/batch", batch).await.expect(200).read();

    let statuses = Vec::from_iter(reply["results"].as_array().unwrap().iter().map(|it| it["status"].clone()));
    assert_eq!(statuses, [202, 422, 202, 422]);
    world.settles().await;
    world.acme.has("USD", "1000000", "1000000").await;
    world.finish().await;
}

#[tokio::test]
async fn an_order_that_is_not_admitted_holds_nothing() {
    let world = World::start().await;
    let unfunded = world.acme.for_account("unfunded");
    for account in [&unfunded, &unfunded, &world.acme] {
        account.submit(buy("100", "60000")).await.expect_refusal("insufficient_funds");
    }
    unfunded.has("USD", "0", "0").await;

    world.stop(Service::Reconciler).await;
    sqlx::query("UPDATE ledger SET lost_because = 'a test says so'").execute(&world.db).await.unwrap();
    world.acme.submit(buy("1", "60000")).await.expect_problem(503, "recovering");
    world.acme.has("USD", "1000000", "0").await;
}

#[tokio::test]
async fn holds_follow_partial_fills_at_better_prices() {
    let world = World::start().await;
    let (acme, globex) = (&world.acme, &world.globex);
    let ask = globex.rest(sell("0.4", "63992")).await;
    globex.has("BTC", "100", "0.4").await;

    let bid = acme.place(buy("1", "63995")).await;

    bid.reaches(State::VenueConfirmedPartial).await;
    acme.has("USD", "974403.2", "38397").await;
    ask.reaches(State::VenueConfirmedFilled).await;
    globex.has("BTC", "99.6", "0").await;

    let larger_ask = globex.place(sell("1", "63993")).await;
    bid.reaches(State::VenueConfirmedFilled).await;
    acme.has("USD", "936006.2", "0").await;
    acme.has("BTC", "101", "0").await;
    larger_ask.reaches(State::VenueConfirmedPartial).await;
    globex.has("BTC", "99", "0.4").await;
    globex.has("USD", "1063993.8", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn a_buy_holds_its_fee_allowance_and_pays_the_venues_fee() {
    let world = World::with(|setup| (setup.fee_rate, setup.file.fee_allowance) = ("0.001", "0.002")).await;
    world.acme.submit(buy("20", "50000")).await.expect_refusal("insufficient_funds");
    let order = world.acme.rest(buy("1", "60000")).await;
    world.acme.has("USD", "1000000", "60120").await;

    world.venue.fill(&order, "0.5").await;
    order.reaches(State::VenueConfirmedPartial).await;
    world.acme.has("USD", "969970", "30060").await;

    world.acme.place(sell("1", "63990")).await.reaches(State::VenueConfirmedFilled).await;
    world.acme.has("USD", "1033896.01", "30060").await;
    world.finish().await;
}

#[tokio::test]
async fn an_overfill_is_booked_even_into_debt() {
    let world = World::start().await;
    let order = world.acme.rest(buy("20", "50000")).await;

    world.venue.fill(&order, "21").await;

    order.reaches(State::VenueConfirmedFilled).await;
    world.acme.has("USD", "-50000", "0").await;
    world.acme.has("BTC", "121", "0").await;
    world.acme.submit(buy("0.00000001", "0.01")).await.expect_refusal("insufficient_funds");
    world.finish_with_incidents(&[domain::IncidentKind::RecordConflict]).await;
}

#[tokio::test]
async fn a_busted_trade_gives_the_money_back() {
    let world = World::with(|setup| setup.fee_rate = "0.001").await;
    let partial = world.acme.rest(buy("1", "60000")).await;
    world.venue.fill(&partial, "0.5").await;
    let filled = world.acme.place(buy("1", "64000")).await;
    world.settles().await;
    world.acme.has("USD", "905906", "30000").await;

    for order in [&partial, &filled] {
        world.venue.control.bust("acme", order.reference, None).await.unwrap();
    }

    partial.reaches_version(3).await;
    filled.reaches(State::VenueConfirmedCanceled).await;
    world.acme.has("USD", "1000000", "60000").await;
    world.acme.has("BTC", "100", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn without_enforcement_a_tenant_trades_unfunded_and_reads_its_exposure() {
    let world = World::with(|setup| setup.file.enforce_funds = false).await;
    let margin = world.acme.for_account("margin");
    margin.rest(buy("1", "60000")).await;
    world.venue.accept_then_go_silent().await;

    let priced = margin.place(buy("2", "50000")).await;
    let unpriced = margin.place(with(buy("1", "1"), json!({"order_type": "market", "price": null}))).await;

    priced.reaches(State::Unknown).await;
    unpriced.reaches(State::Unknown).await;
    let exposure = margin.sdk().exposure("margin").await.unwrap();
    assert_eq!((exposure.unknown_intents, exposure.unpriced_intents), (2, 1));
    let dollars = &exposure.exposure["USD"];
    assert_eq!((&dollars.in_doubt, &dollars.held), (&decimal("100000"), &decimal("160000")));
    world.venue.speak_again().await;
    world.settles().await;
    margin.has("USD", "-64000", "160000").await;
    world.finish().await;
}
