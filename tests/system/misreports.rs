//! A venue's record is compared with the order that was sent (invariant 7). The tests of `domain` have every
//! kind of wrong field; these follow some through the services.

use crate::world::{Submitted, World, buy, decimal, until, with};
use domain::IncidentKind::{OrderAdopted, RecordConflict, RecordUnreadable};
use domain::State;
use protocol::faults::{CloseOrder, Misreport, TrimOrder};
use serde_json::{Value, json};

/// The feed alone tells the ledger, so a record that a test appends to it is not contradicted by an audit.
async fn world_without_audits() -> World {
    World::with(|setup| setup.file.audit_interval = "1h").await
}

/// The venue's latest record of the order, with `fields` changed.
async fn record_of(world: &World, order: &Submitted, fields: Value) -> Value {
    let orders = world.venue.control.orders().await.unwrap();
    with(json!(orders.into_iter().find(|record| record.reference == order.reference).unwrap()), fields)
}

fn filled_at(price: &str) -> Value {
    json!({"version": 2, "status": "filled", "filled_quantity": "1", "filled_notional": price,
           "last_fill": {"fill_id": "F1", "quantity": "1", "price": price}})
}

#[tokio::test]
async fn money_that_a_misreported_order_spent_cannot_be_spent_again() {
    let world = world_without_audits().await;
    for (how, account) in Misreport::ALL.into_iter().zip(["a", "b", "c", "d"]) {
        let client = world.acme.for_account(account);
        world.fund(&client, "USD", "64000").await;
        world.venue.inject(|faults| faults.misreport = Some(how)).await;

        let order = client.place(buy("1", "64000")).await;

        assert!(
            order.reaches(State::VenueConfirmedFilled).await.venue_acknowledgment.unwrap().disputed,
            "{how:?}"
        );
        assert_eq!(client.balance("USD").await.available, decimal("0"), "{how:?}");
        assert_eq!(client.balance("ZUSD").await, Default::default());
        client.submit(buy("1", "64000")).await.expect_refusal("insufficient_funds");
        let is_its =
            |incident: &protocol::operator::IncidentReport| incident.reference == Some(order.reference);
        assert_eq!(world.incidents().await.into_iter().find(is_its).unwrap().kind, RecordConflict);
    }

    world.venue.speak_again().await;
    world.venue.control.correct().await.unwrap();
    world.finish_with_incidents(&[RecordConflict]).await;
}

#[tokio::test]
async fn an_attestation_releases_the_hold_of_a_closed_order() {
    let world = world_without_audits().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.inject(|faults| faults.misreport = Some(Misreport::Instrument)).await;
    order.cancel().await;
    order.reaches(State::VenueConfirmedCanceled).await;
    world.acme.has("USD", "1000000", "60000").await;

    let attestation =
        json!({"record": record_of(&world, &order, json!({})).await, "evidence": "Their ticket 12."});
    let proposal = world.propose(&format!("{}/attestations", order.operator_path()), attestation).await;
    world.second_operator().await.approve(&proposal).await.expect(200);

    world.acme.has("USD", "1000000", "0").await;
    assert!(!order.now().await.venue_acknowledgment.unwrap().disputed);
    world.finish_with_incidents(&[RecordConflict]).await;
}

#[tokio::test]
async fn a_fill_beyond_the_limit_is_debited_in_full_and_one_below_zero_is_booked() {
    let world = world_without_audits().await;
    for (client, limit, price, total) in
        [(&world.acme, "0.05", "-0.4", "1000000.4"), (&world.globex, "100", "5000", "995000")]
    {
        assert_eq!(world.incidents().await.len(), 0);
        let order = client.rest(buy("1", limit)).await;
        world.venue.control.append_to_feed(&record_of(&world, &order, filled_at(price)).await).await.unwrap();
        order.reaches(State::VenueConfirmedFilled).await;
        client.has("USD", total, "0").await;
    }
    assert!(world.incident(RecordConflict).await.detail.contains("beyond its limit"));
}

#[tokio::test]
async fn fees_that_a_later_version_leaves_out_stay_debited() {
    let world =
        World::with(|setup| (setup.fee_rate, setup.faults.omit_unchanged_fees) = ("0.001", true)).await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.fill(&order, "0.5").await;
    order.cancel().await;
    order.reaches(State::VenueConfirmedCanceled).await;

    world.settles().await;
    world.acme.has("USD", "969970", "0").await;
    world.finish().await;
}

#[tokio::test]
async fn an_order_that_the_venue_closes_or_trims_frees_its_hold_and_says_why() {
    let world = World::start().await;
    for (filled, reject, state) in [
        (None, true, State::VenueRejected),
        (Some("0.25"), true, State::VenueConfirmedCanceled),
        (None, false, State::VenueConfirmedCanceled),
    ] {
        let order = world.acme.rest(buy("1", "60000")).await;
        if let Some(quantity) = filled {
            world.venue.fill(&order, quantity).await;
        }
        let close = CloseOrder {
            tenant: "acme".into(),
            reference: order.reference,
            reason: "self_trade".into(),
            reject,
        };
        world.venue.control.close(&close).await.unwrap();
        assert_eq!(order.reaches(state).await.reason.unwrap().code, "self_trade");
    }
    let order = world.acme.rest(buy("1", "60000")).await;
    let trim = TrimOrder { tenant: "acme".into(), reference: order.reference, quantity: decimal("0.5") };
    world.venue.control.trim(&trim).await.unwrap();
    order.reaches_version(2).await;

    world.acme.has("USD", "985000", "30000").await;
    assert_eq!(world.incidents().await.len(), 0);
}

#[tokio::test]
async fn the_venues_own_order_in_another_market_moves_no_balance() {
    let world = world_without_audits().await;
    let own = json!({"tenant": "acme", "ref": "liquidation-1", "kind": "place", "account": "demo", "side": "buy",
                     "instrument": "BTC-USD-PERP", "at": "2027-01-02T03:04:05Z", "quantity": "1"});
    world.venue.control.append_to_feed(&with(own, filled_at("64000"))).await.unwrap();

    world.incident(OrderAdopted).await;
    assert!(world.incident(RecordConflict).await.detail.contains("none of the tenant's markets"));
    world.acme.has("BTC", "100", "0").await;
    assert_eq!(world.acme.balance("USD-PERP").await, Default::default());
}

#[tokio::test]
async fn other_spellings_are_booked_and_what_is_set_aside_names_its_field() {
    let world = world_without_audits().await;
    world.venue.inject(|faults| faults.respell_feed = true).await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.fill(&order, "0.12345678").await;
    order.reaches(State::VenueConfirmedPartial).await;
    world.acme.has("BTC", "100.12345678", "0").await;

    let renumbered =
        json!({"version": 3, "venue_order_id": 8_123_456_789_012_345_677_u64, "side": "BUY", "at": "noon"});
    for fields in [json!({"version": 4, "filled_notional": "1,000"}), renumbered] {
        world.venue.control.append_to_feed(&record_of(&world, &order, fields).await).await.unwrap();
    }
    let booked = order.reaches_version(3).await.venue_acknowledgment.unwrap();
    assert_eq!(booked.venue_order_id.unwrap(), "8123456789012345677");
    assert!(world.incident(RecordUnreadable).await.detail.contains("`filled_notional`"));
}

#[tokio::test]
async fn a_record_that_postgres_refuses_is_set_aside_and_stops_no_other() {
    let world = world_without_audits().await;
    let (refused, other) = (world.acme.rest(buy("1", "100")).await, world.acme.rest(buy("1", "100")).await);
    sqlx::raw_sql("ALTER TABLE step ADD CHECK (fill_price <> 13)").execute(&world.db).await.unwrap();

    world.venue.inject(|faults| faults.withhold_feed = true).await;
    world.venue.control.fill("acme", refused.reference, decimal("1"), Some(decimal("13"))).await.unwrap();
    world.venue.fill(&other, "1").await;
    world.venue.speak_again().await;

    other.reaches(State::VenueConfirmedFilled).await;
    assert_eq!(world.incident(RecordUnreadable).await.reference, Some(refused.reference));
    until("the feed moves on", async || world.count("SELECT after FROM feed").await == 4).await;
    world.acme.has("USD", "999900", "100").await;
}
