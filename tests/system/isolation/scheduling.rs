//! Venues that are slow, or limit their rate (invariants 9 and 10).

use crate::world::{World, buy, seconds_from_now, until, with};
use domain::State;
use rig::Service;
use serde_json::json;

const EVER_UNKNOWN: &str = "SELECT (SELECT count(*) FROM step WHERE state = 'UNKNOWN') + count(*) FROM intent WHERE state = 'UNKNOWN'";

/// It takes 10 commands a call, and `call_ms` for each call.
async fn slow_venue(call_ms: u64) -> World {
    World::with(|setup| (setup.faults.max_batch, setup.faults.call_ms) = (Some(10), call_ms)).await
}

fn patient_order() -> serde_json::Value {
    with(buy("0.001", "60000"), json!({"not_after": seconds_from_now(300)}))
}

#[tokio::test]
async fn a_cancel_and_another_tenants_order_pass_a_backlog_that_stays_unsent() {
    let world = slow_venue(200).await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    let backlog = world.acme.place_many(1_000, &patient_order()).await;
    let last = backlog.last().unwrap();
    last.reaches(State::Dispatching).await;

    resting.cancel().await.reaches(State::VenueConfirmedApplied).await;
    world.globex.rest(buy("1", "60000")).await;

    assert!(world.count("SELECT count(permit_at) FROM intent").await < 500);
    world.acme.submit(last.cancellation()).await.expect_refusal("target_never_sent");
    world.acme.place(json!({"kind": "cancel_all"})).await.reaches(State::VenueConfirmedApplied).await;
    assert_eq!(world.count(EVER_UNKNOWN).await, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_backlog_reorders_nothing_even_when_its_adapter_is_replaced() {
    let world = slow_venue(300).await;
    let mut orders = world.acme.place_many(200, &patient_order()).await;
    world.counts(1, "ledger_commands_dropped_total", &[]).await;
    orders.extend(world.acme.place_many(20, &patient_order()).await);
    let amend = orders.last().unwrap().amend(1, json!({"price": "59000"})).await;
    amend.reaches(State::Dispatching).await;
    world.stop(Service::VenueAdapter).await;
    world.ledger.start().await.unwrap();

    amend.reaches(State::VenueConfirmedApplied).await;
    let arrived = world.venue.control.orders().await.unwrap();
    assert!(arrived.iter().map(|it| it.reference).eq(orders.iter().map(|it| it.reference)));
    assert_eq!(world.count(EVER_UNKNOWN).await, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_cancel_stops_its_orders_unsent_amend_unless_it_has_a_precondition() {
    let world = slow_venue(200).await;
    let (first, second) =
        (world.acme.rest(buy("1", "60000")).await, world.acme.rest(buy("1", "60000")).await);
    world.acme.place_many(200, &patient_order()).await;
    let (stopped, awaited) =
        (first.amend(1, json!({"price": "1"})).await, second.amend(1, json!({"price": "1"})).await);

    let conditional = world.acme.place(with(second.cancellation(), json!({"expected_version": 2}))).await;
    let later = second.amend(2, json!({"price": "2"})).await;
    first.cancel().await.reaches(State::VenueConfirmedApplied).await;

    stopped.is_refused(State::RejectedPreDispatch, "canceled_before_send").await;
    awaited.reaches(State::VenueConfirmedApplied).await;
    conditional.reaches(State::VenueConfirmedApplied).await;
    later.is_refused(State::VenueRejected, "order_closed").await;
    world.finish().await;
}

#[tokio::test]
async fn a_cancel_does_not_overtake_its_own_order() {
    let world = World::with(|setup| (setup.faults.call_ms, setup.file.answer_timeout) = (3_000, "30s")).await;
    let order = world.acme.place(buy("1", "60000")).await;
    until("the order is on its way", async || world.count("SELECT count(permit_at) FROM intent").await == 1)
        .await;

    let cancel = order.cancel().await;
    world.venue.inject(|faults| faults.call_ms = 0).await;

    cancel.reaches(State::VenueConfirmedApplied).await;
    world.finish().await;
}

#[tokio::test]
async fn two_adapters_together_keep_to_commands_per_second() {
    let world = World::with(|setup| {
        // The venue allows a little more, because a busy machine can hold up one call and not the next.
        (setup.replicas, setup.file.commands_per_second, setup.faults.commands_per_second) =
            (2, Some(40), Some(70));
    })
    .await;
    for account in ["a", "b", "c", "d"].map(|name| world.acme.for_account(name)) {
        world.fund(&account, "USD", "10000").await;
        account.place_many(50, &patient_order()).await;
    }

    world.settles().await;
    assert_eq!(world.venue.control.orders().await.unwrap().len(), 200);
    assert_eq!(world.count(EVER_UNKNOWN).await, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_429_affects_only_its_own_call_and_nothing_comes_before_retry_after() {
    let world = World::with(|setup| setup.faults.commands_per_second = Some(50)).await;
    let orders = world.acme.place_many(200, &patient_order()).await;

    world.settles().await;
    let mut refused = 0;
    for order in &orders {
        let (counts, state) = (world.venue.arrivals_of(order).await, order.now().await.state);
        let expected = if counts.refused == 0 { State::VenueConfirmedLive } else { State::NotAcceptedFenced };
        assert_eq!((state, counts.refused + counts.commands, counts.early), (expected, 1, 0));
        refused += counts.refused;
    }
    assert!(refused < 100, "{refused} were refused");
    assert_eq!(world.metric("ledger_venue_refusals_total", &[]).await > 0.0, refused > 0);
    world.finish().await;
}

#[tokio::test]
async fn calls_are_sized_to_fit_the_answer_timeout() {
    let world = World::with(|setup| (setup.faults.max_batch, setup.faults.command_ms) = (Some(0), 100)).await;
    world.acme.place_many(70, &patient_order()).await;

    world.settles().await;
    assert_eq!(world.count(EVER_UNKNOWN).await, 0);
    world.finish().await;
}

#[tokio::test]
async fn an_order_that_would_expire_in_the_queue_gets_a_429_and_other_tenants_do_not() {
    let world = World::with(|setup| setup.file.commands_per_second = Some(5)).await;
    let known = world.acme.rest(buy("1", "60000")).await;

    let results = world.acme.submit_many(1_000, &buy("0.001", "60000")).await;

    // Its deadline is 30 s away, and the ledger counts on nine tenths of the rate.
    let admitted = results.iter().take_while(|(status, _)| *status == 202).count();
    assert!((130..=140).contains(&admitted), "{admitted} were admitted");
    assert!(results[admitted..].iter().all(|(status, body)| *status == 429 && body["code"] == "overloaded"));
    world.acme.submit(with(buy("1", "1"), json!({"not_after": seconds_from_now(5)}))).await.expect(429);
    known.submit_again().await.expect_replay();
    world.globex.rest(buy("1", "60000")).await;
    world.acme.place(json!({"kind": "cancel_all"})).await.reaches(State::VenueConfirmedApplied).await;
    world.finish().await;
}

#[tokio::test]
async fn orders_that_have_not_reached_the_adapter_count_towards_its_queue() {
    let world = World::with(|setup| setup.file.commands_per_second = Some(5)).await;
    world.acme.place_many(200, &patient_order()).await.last().unwrap().reaches(State::Dispatching).await;
    world.stop(Service::Dispatcher).await;

    world.acme.place_many(300, &patient_order()).await;
    let saved_since =
        "SELECT count(*) FROM send_queue WHERE as_of > (SELECT max(received_at) FROM intent) + interval '1s'";
    until("the leader has saved a queue without them", async || world.count(saved_since).await == 1).await;

    world.acme.submit(with(buy("1", "1"), json!({"not_after": seconds_from_now(50)}))).await.expect(429);
}

#[tokio::test]
async fn a_steady_flow_of_cancels_does_not_starve_orders_at_a_slow_venue() {
    let world = World::start().await;
    let resting = world.acme.place_many(200, &patient_order()).await;
    world.settles().await;
    world.venue.inject(|faults| faults.call_ms = 1_200).await;

    let cancels = async {
        for order in &resting {
            order.cancel().await;
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        }
    };
    let order = async {
        resting[0].reaches(State::VenueConfirmedCanceled).await;
        world.globex.rest(patient_order()).await
    };
    tokio::select! {
        () = cancels => panic!("the order waited for every cancel"),
        _ = order => {}
    }
}
