//! Cancel and `cancel_all`.

use crate::world::{World, buy, new_id, sell, until, with};
use domain::{Basis, State};
use futures_util::future::join_all;
use protocol::client::Listing;
use protocol::operator::Status;
use rig::Service;
use serde_json::json;

#[tokio::test]
async fn a_cancel_frees_what_has_not_filled() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.fill(&order, "0.25").await;

    let outdated = world.acme.place(with(order.cancellation(), json!({"expected_version": 1}))).await;
    outdated.is_refused(State::VenueRejected, "version_mismatch").await;
    world.acme.has("USD", "985000", "45000").await;
    let cancel = order.cancel().await;

    cancel.reaches(State::VenueConfirmedApplied).await;
    assert_eq!(order.now().await.state, State::VenueConfirmedCanceled);
    world.acme.has("USD", "985000", "0").await;
    cancel.submit_again().await.expect_replay();
    order.cancel().await.is_refused(State::VenueRejected, "order_closed").await;
    world.finish().await;
}

#[tokio::test]
async fn a_cancel_stops_a_target_that_is_unsent_or_unseen() {
    let world = World::start().await;
    world.stop(Service::VenueAdapter).await;
    let unsent = world.acme.place(buy("1", "60000")).await;
    unsent.reaches(State::Dispatching).await;
    let unseen = new_id();

    for (target, was_seen) in [(&unsent.id, true), (&unseen, false)] {
        let cancel = json!({"kind": "cancel", "target": target});
        let refusal = world.acme.submit(cancel).await.expect_refusal("target_never_sent");
        assert_eq!(refusal.target_seen, Some(was_seen));
        let late = with(buy("1", "60000"), json!({"intent_id": target}));
        world.acme.submit(late).await.expect_refusal("canceled_before_send");
    }
    world.acme.has("USD", "1000000", "0").await;
    world.ledger.start().await.unwrap();

    world.counts(1, "ledger_commands_dropped_total", &[]).await;
    assert_eq!(world.venue.control.arrivals().await.unwrap(), []);
    world.finish().await;
}

#[tokio::test]
async fn a_cancel_whose_answer_is_lost_is_in_doubt_until_the_venue_speaks() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.accept_then_go_silent().await;

    let cancel = order.cancel().await;

    assert_eq!(cancel.reaches(State::Unknown).await.status_text, "Cancel being confirmed");
    world.acme.has("USD", "1000000", "60000").await;
    world.venue.speak_again().await;
    cancel.reaches(State::VenueConfirmedApplied).await;
    world.acme.has("USD", "1000000", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn a_cancel_that_is_lost_on_the_wire_is_issued_again_with_its_precondition() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.inject(|faults| faults.hold_commands = 2).await;

    let cancel = world.acme.place(with(order.cancellation(), json!({"expected_version": 1}))).await;

    cancel.reaches(State::NotAcceptedFenced).await;
    order.reaches(State::VenueConfirmedCanceled).await;
    let listed = world.acme.api.get("/v1/intents").await.expect(200).read::<Listing>().intents;
    let issued = Vec::from_iter(listed.into_iter().filter(|intent| intent.intent_id.is_none()));
    assert_eq!(issued.len(), 2);
    assert!(issued.iter().all(|it| it.payload.as_ref().unwrap().get().contains(r#""expected_version":1"#)));
    world.finish().await;
}

#[tokio::test]
async fn a_cancel_that_keeps_failing_counts_as_stuck_until_it_is_abandoned() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.inject(|faults| faults.hold_commands = u32::MAX).await;
    let stuck_since = async || {
        let status: Status = world.operator.get("/v1/status").await.expect(200).read();
        status.tenants[0].oldest_unsettled_cancel_since
    };

    let cancel = order.cancel().await;

    let receipt = cancel.reaches(State::NotAcceptedFenced).await.intake_receipt;
    assert_eq!(stuck_since().await, Some(receipt.received_at));
    world.acme.abandon(&cancel.id).await;
    until("no cancel is under way", async || stuck_since().await.is_none()).await;
    assert_eq!(order.now().await.state, State::VenueConfirmedLive);
    world.finish().await;
}

#[tokio::test]
async fn cancel_all_covers_one_accounts_earlier_orders() {
    let world = World::start().await;
    let (acme, other_account) = (&world.acme, world.acme.for_account("other"));
    world.fund(&other_account, "USD", "100").await;
    let bitcoin = join_all((0..20).map(|_| acme.rest(sell("1", "70000")))).await;
    let ether = acme.rest(with(buy("1", "3000"), json!({"instrument": "ETH-USD"}))).await;
    let others = [other_account.rest(buy("1", "100")).await, world.globex.rest(buy("1", "100")).await];

    let one_market = acme.place(json!({"kind": "cancel_all", "instrument": "BTC-USD"})).await;
    let later = acme.rest(buy("1", "100")).await;

    one_market.reaches(State::VenueConfirmedApplied).await;
    assert_eq!(one_market.basis().await, Basis::OrdersClosed);
    for order in &bitcoin {
        assert_eq!(order.now().await.state, State::VenueConfirmedCanceled);
    }
    one_market.submit_again().await.expect_replay();
    for order in [&ether, &later] {
        assert_eq!(order.now().await.state, State::VenueConfirmedLive);
    }

    acme.place(json!({"kind": "cancel_all"})).await.reaches(State::VenueConfirmedApplied).await;
    acme.has("USD", "1000000", "0").await;
    for order in &others {
        assert_eq!(order.now().await.state, State::VenueConfirmedLive);
    }
    world.finish().await;
}

#[tokio::test]
async fn cancel_all_stops_what_is_unsent_and_replaces_a_lost_cancel() {
    let world = World::start().await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    world.stop(Service::VenueAdapter).await;
    let unsent = world.acme.place(buy("1", "60000")).await;

    let cancel_all = world.acme.place(json!({"kind": "cancel_all"})).await;

    unsent.is_refused(State::RejectedPreDispatch, "canceled_before_send").await;
    assert_eq!(world.acme.abandon(&cancel_all.id).await.state, State::Dispatching);
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    world.ledger.start().await.unwrap();
    cancel_all.reaches(State::VenueConfirmedApplied).await;
    assert_eq!(resting.now().await.state, State::VenueConfirmedCanceled);
    world.settles().await;
    assert_eq!(world.count("SELECT count(*) FROM intent WHERE state = 'NOT_ACCEPTED_FENCED'").await, 1);
    world.finish().await;
}

#[tokio::test]
async fn a_cancel_that_overtakes_its_order_fences_it() {
    let world = World::start().await;
    world.venue.hold_next_command().await;
    let order = world.acme.place(buy("1", "60000")).await;
    order.reaches(State::Unknown).await;

    order.cancel().await.reaches(State::VenueConfirmedApplied).await;
    world.venue.speak_again().await;
    order.reaches(State::NotAcceptedFenced).await;
    world.venue.release().await;

    assert_eq!(world.venue.arrivals_of(&order).await.orders, 0);
    world.acme.has("USD", "1000000", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn without_fences_an_overtaken_order_is_canceled_once_it_shows() {
    let world = World::with(|setup| setup.faults.no_fence = true).await;
    let cancels = async || world.count("SELECT count(*) FROM intent WHERE kind = 'cancel'").await;
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    let order = world.acme.place(buy("1", "60000")).await;
    order.reaches(State::Unknown).await;

    order.cancel().await.is_refused(State::VenueRejected, "unknown_target").await;
    until("it is denied thrice", async || world.venue.arrivals_of(&order).await.queries >= 3).await;
    assert_eq!((order.now().await.state, cancels().await), (State::Unknown, 1));
    world.venue.release().await;

    order.reaches(State::VenueConfirmedCanceled).await;
    assert_eq!(cancels().await, 2);
    world.finish().await;
}
