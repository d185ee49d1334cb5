//! A venue that disagrees with the ledger: its record wins, and each cause opens one incident.

use crate::world::{Reply, Tenant, World, buy, decimal, sell, until, with};
use domain::IncidentKind::{OrderAdopted, PositionMismatch, VerdictOverruled};
use domain::{Side, State};
use protocol::client::Listing;
use protocol::faults::{OwnOrder, ShiftPosition};
use reqwest::Method;
use rig::Service;
use serde_json::{Value, json};
use std::cell::Cell;
use std::time::Duration;

async fn audited_often() -> World {
    World::with(|setup| setup.file.audit_interval = "300ms").await
}

#[tokio::test]
async fn an_order_that_is_fenced_and_then_filled_is_booked() {
    let world = audited_often().await;
    world.venue.inject(|faults| (faults.ignore_fences, faults.hold_commands) = (true, 1)).await;
    let order = world.acme.place(buy("0.5", "64000")).await;
    order.reaches(State::NotAcceptedFenced).await;
    world.acme.has("USD", "1000000", "0").await;

    world.venue.release().await;

    order.reaches(State::VenueConfirmedFilled).await;
    world.acme.has("USD", "968000", "0").await;
    world.acme.has("BTC", "100.5", "0").await;
    assert_eq!(world.incident(VerdictOverruled).await.reference, Some(order.reference));
    world.finish_with_one_incident_each(&[VerdictOverruled]).await;
}

#[tokio::test]
async fn fills_that_the_feed_leaves_out_are_found_and_booked() {
    let world = audited_often().await;
    let (partly, wholly) =
        (world.acme.rest(buy("1", "60000")).await, world.acme.rest(buy("1", "50000")).await);
    world.venue.inject(|faults| faults.omit_records = 2).await;

    world.venue.fill(&partly, "0.25").await;
    partly.reaches(State::VenueConfirmedPartial).await;
    world.venue.fill(&wholly, "1").await;
    wholly.reaches(State::VenueConfirmedFilled).await;

    world.acme.has("USD", "935000", "45000").await;
    world.acme.has("BTC", "101.25", "0").await;
    world.is_audited().await;
    let blamed = Vec::from_iter(world.incidents().await.iter().map(|it| it.reference));
    assert_eq!(blamed, [Some(partly.reference), Some(wholly.reference)]);
    world.finish_with_incidents(&[PositionMismatch]).await;
}

#[tokio::test]
async fn a_missed_fill_is_one_incident_however_late_it_is_mended() {
    let world = audited_often().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    world.is_audited().await;
    world.stop(Service::Reconciler).await;

    world.venue.inject(|faults| faults.omit_records = 1).await;
    world.venue.fill(&order, "0.25").await;
    world.is_audited().await;
    world.ledger.start().await.unwrap();

    world.finish_with_one_incident_each(&[PositionMismatch]).await;
}

#[tokio::test]
async fn an_order_of_the_venues_own_is_adopted_and_cancel_all_covers_it() {
    let world = audited_often().await;
    let own = OwnOrder {
        tenant: "acme".into(),
        account: "demo".into(),
        instrument: "BTC-USD".into(),
        side: Side::Sell,
        quantity: decimal("2"),
        price: Some(decimal("70000")),
    };
    let reference = world.venue.control.place_own(&own).await.unwrap().reference;

    assert_eq!(world.incident(OrderAdopted).await.reference, Some(reference));
    let open = world.acme.api.get("/v1/intents?state=open").await.expect(200).read::<Listing>().intents;
    assert_eq!(Vec::from_iter(open.iter().map(|it| (it.reference, &it.intent_id))), [(reference, &None)]);
    world.acme.has("BTC", "100", "2").await;

    world.acme.place(json!({"kind": "cancel_all"})).await.reaches(State::VenueConfirmedApplied).await;
    world.acme.has("BTC", "100", "0").await;
    world.finish_with_one_incident_each(&[OrderAdopted]).await;
}

#[tokio::test]
async fn a_position_that_differs_is_closed_by_an_approved_adjustment() {
    let world = audited_often().await;
    world.acme.place(buy("0.5", "64000")).await.reaches(State::VenueConfirmedFilled).await;
    let (tenant, account, instrument) = ("acme".into(), "demo".into(), "BTC-USD".into());
    let shift = ShiftPosition { tenant, account, instrument, by: decimal("0.25") };
    world.venue.control.shift_position(&shift).await.unwrap();

    let incident = world.incident(PositionMismatch).await;
    let evidence: Value = serde_json::from_str(&incident.evidence.unwrap()).unwrap();
    assert_eq!((&evidence["account"], &evidence["difference"]), (&json!("demo"), &json!("0.25")));
    let adjustment = json!({
        "account": "demo", "instrument": "BTC-USD", "quantity": "0.25", "balances": {"BTC": "0.25"},
        "incident": incident.id, "evidence": "A transfer, as the venue's statement shows.",
    });
    let proposal = world.propose("/v1/tenants/acme/adjustments", adjustment).await;
    world.acme.has("BTC", "100.5", "0").await;
    world.second_operator().await.approve(&proposal).await.expect(200);

    world.acme.has("BTC", "100.75", "0").await;
    assert_eq!(world.count("SELECT count(*) FROM position WHERE net_quantity = 0.75").await, 1);
    world.is_audited().await;
    let incidents = world.incidents().await;
    assert_eq!(Vec::from_iter(incidents.iter().map(|it| it.resolved_by.as_deref())), [Some("bob")]);
}

/// `TEST_LOAD_SECONDS` makes it last longer.
#[tokio::test]
async fn a_healthy_venue_under_full_load_has_no_incident() {
    let seconds = std::env::var("TEST_LOAD_SECONDS").map_or(10, |text| text.parse().expect("whole seconds"));
    let world = World::with(|setup| (setup.file.audit_interval, setup.fee_rate) = ("200ms", "0.001")).await;
    let (is_over, audits_before) = (&Cell::new(false), world.audits_done().await);

    let (acme, globex) = (&world.acme, &world.globex);
    let end = async {
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        until("an audit has run under the load", async || world.audits_done().await > audits_before).await;
        is_over.set(true);
    };
    tokio::join!(trade(acme, is_over), trade(globex, is_over), end);

    let audits = world.audits_done().await - audits_before;
    println!("{} intents and {audits} audits", world.count("SELECT count(*) FROM intent").await);
    for state in ["LIVE", "FILLED", "CANCELED", "APPLIED"] {
        let listing = acme.api.get(&format!("/v1/intents?state=VENUE_CONFIRMED_{state}&limit=1")).await;
        assert_eq!(listing.expect(200).read::<Listing>().intents.len(), 1, "nothing is {state}");
    }
    world.finish_with_one_incident_each(&[]).await;
}

/// Orders that rest, take from the house and cross each other in parts, then amends and cancels of them.
async fn trade(tenant: &Tenant, is_over: &Cell<bool>) {
    let on_eth = |order| with(order, json!({"instrument": "ETH-USD"}));
    let mix = [
        buy("0.0001", "60000"),
        buy("0.0001", "64000"),
        buy("0.0003", "63995"),
        sell("0.0002", "63995"),
        on_eth(buy("0.001", "3200")),
    ];
    while !is_over.get() {
        let orders = Vec::from_iter(mix.iter().cycle().take(100).map(|it| tenant.complete(it.clone())));
        submit_all(tenant, &orders).await;
        let changes = orders.iter().step_by(mix.len()).enumerate().map(|(index, order)| {
            let cancel = tenant.complete(json!({"kind": "cancel", "target": order["intent_id"]}));
            let amend = json!({"kind": "amend", "expected_version": 1, "price": "60001"});
            if index % 4 == 0 { with(cancel, amend) } else { cancel }
        });
        submit_all(tenant, &Vec::from_iter(changes)).await;
    }
}

async fn submit_all(tenant: &Tenant, intents: &[Value]) {
    let request = tenant.api.request(Method::POST, "/v1/intents/batch").header("Prefer", "wait=30");
    Reply::to(request.json(&json!({"intents": intents}))).await.unwrap().expect(200);
}
