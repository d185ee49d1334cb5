//! The venue loses its journal, a stretch of its feed or the ledger's generation, or garbles a record.

use super::is_in_sync;
use crate::world::{Api, World, buy, until, with};
use domain::IncidentKind::{FeedGap, GenerationVoid, JournalChanged, PositionMismatch, RecordUnreadable};
use domain::State;
use protocol::operator::IntentDetail;
use rig::Service;
use serde_json::{Value, json};

#[tokio::test]
async fn a_venue_with_an_empty_journal_is_halted_and_its_fences_settle_nothing() {
    let world = World::with(|setup| setup.file.audit_interval = "300ms").await;
    let resting = world.globex.rest(buy("1", "60000")).await;
    world.venue.accept_then_go_silent().await;
    let order = world.acme.place(buy("0.5", "64000")).await;
    order.reaches(State::Unknown).await;

    world.venue.process.forget().unwrap();
    world.venue.process.start().await.unwrap();
    world.incident(JournalChanged).await;
    is_in_sync(&world).await;
    world.acme.submit(buy("1", "60000")).await.expect_refusal("halted");

    // The cancel gets through the halt, and makes the new journal fence an order that the old one filled.
    order.cancel().await.reaches(State::VenueConfirmedApplied).await;
    let summary =
        async || world.operator.get(&order.operator_path()).await.expect(200).read::<IntentDetail>().summary;
    until("the fence has come", async || {
        summary().await.signals.iter().any(|it| it.what.contains("another journal"))
    })
    .await;
    assert_eq!(summary().await.state, State::Unknown);
    world.acme.has("USD", "1000000", "32000").await;

    // The order that the venue forgot keeps its hold until two operators close it.
    assert_eq!(world.incident(PositionMismatch).await.reference, Some(resting.reference));
    world.globex.has("USD", "1000000", "60000").await;
    let detail: IntentDetail = world.operator.get(&resting.operator_path()).await.expect(200).read();
    let figures = json!({"status": "canceled", "version": 2, "filled_quantity": "0", "filled_notional": "0", "at": "2027-01-02T15:04:05Z"});
    let record = with(detail.record_draft.unwrap(), figures);
    let path = format!("{}/attestations", resting.operator_path());
    let proposal =
        world.propose(&path, json!({"record": record, "evidence": "The venue's statement."})).await;
    let bob = world.second_operator().await;
    bob.approve(&proposal).await.expect(200);
    bob.approve(&world.attest_fence(&order).await).await.expect(200);
    world.globex.has("USD", "1000000", "0").await;

    world.resume_venue().await;
    world.acme.rest(buy("1", "60000")).await;
    world.is_audited().await;
    assert_eq!(
        Vec::from_iter(world.incidents().await.iter().map(|it| it.kind)),
        [JournalChanged, PositionMismatch]
    );
}

#[tokio::test]
async fn a_gap_in_the_feed_is_made_up_for_by_queries() {
    a_gap_is_made_up_for(World::with(|setup| setup.file.audit_interval = "1h").await).await;
}

#[tokio::test]
async fn a_gap_in_the_feed_is_made_up_for_by_fences_where_there_is_no_query() {
    let world = World::with(|setup| (setup.file.audit_interval, setup.faults.no_query) = ("1h", true));
    a_gap_is_made_up_for(world.await).await;
}

#[tokio::test]
async fn a_gap_explains_what_differs_until_its_answers_are_recorded() {
    let world = World::with(|setup| setup.file.audit_interval = "200ms").await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    world.is_audited().await;
    let reconciler = world.ledger.replica(Service::Reconciler, 0);
    reconciler.kill();
    world.venue.inject(|faults| faults.withhold_feed = true).await;
    world.venue.fill(&resting, "1").await;
    let unsettled = world.globex.place(buy("0.5", "64000")).await;
    world.venue.receives(&unsettled).await;

    world.venue.control.trim_feed().await.unwrap();
    world.venue.speak_again().await;
    world.incident(FeedGap).await;
    // A position that differs twice in a row would be an incident.
    world.is_audited().await;
    world.is_audited().await;

    reconciler.start().await.unwrap();
    until("the gap is closed", async || world.count("SELECT count(gap_after) FROM feed").await == 0).await;
    world.finish_with_incidents(&[FeedGap]).await;
}

async fn a_gap_is_made_up_for(world: World) {
    let (partly, wholly) =
        (world.acme.rest(buy("1", "60000")).await, world.globex.rest(buy("1", "50000")).await);
    world.venue.inject(|faults| faults.withhold_feed = true).await;
    world.venue.fill(&partly, "0.25").await;
    world.venue.fill(&wholly, "1").await;

    world.venue.control.trim_feed().await.unwrap();
    world.venue.speak_again().await;

    partly.reaches(State::VenueConfirmedPartial).await;
    wholly.reaches(State::VenueConfirmedFilled).await;
    until("the gap is closed", async || world.count("SELECT count(gap_after) FROM feed").await == 0).await;
    world.venue.fill(&partly, "0.75").await;
    partly.reaches(State::VenueConfirmedFilled).await;
    assert_eq!(world.incidents().await.len(), 1);
    world.finish_with_incidents(&[FeedGap]).await;
}

#[tokio::test]
async fn unreadable_records_are_set_aside_whole_and_their_neighbours_are_booked() {
    let world = World::start().await;
    let order = world.acme.rest(buy("1", "60000")).await;
    let unreadable = [
        json!({"tenant": "acme", "ref": order.reference, "version": "two", "note": "a\u{0}b"}),
        json!({"tenant": "acme", "padding": "x".repeat(300 << 10)}),
    ];

    world.venue.inject(|faults| faults.withhold_feed = true).await;
    for record in &unreadable {
        world.venue.fill(&order, "0.25").await;
        world.venue.control.append_to_feed(record).await.unwrap();
    }
    world.venue.fill(&order, "0.5").await;
    world.venue.speak_again().await;

    until("all three fills are kept", async || {
        order.history().await.iter().filter(|step| step.fill.is_some()).count() == 3
    })
    .await;
    until("both are set aside", async || world.incidents().await.len() == 2).await;
    for incident in world.incidents().await {
        let whole: Value = world.operator.get(&format!("/v1/incidents/{}", incident.id)).await.read();
        let evidence = serde_json::from_str(whole["evidence"].as_str().unwrap()).unwrap();
        assert!(unreadable.contains(&evidence), "{}", incident.detail);
    }
    world.finish_with_incidents(&[RecordUnreadable]).await;
}

#[tokio::test]
async fn a_void_current_generation_halts_the_venue() {
    let world = World::start().await;
    let another_ledger = Api::new(&world.venue.process.url(), "");
    another_ledger.post("/v1/generation", "{}").await.expect(200);

    let order = world.acme.place(buy("0.5", "64000")).await;

    order.reaches(State::NotAcceptedFenced).await;
    assert_eq!(world.venue.arrivals_of(&order).await.voided, 1);
    world.incident(GenerationVoid).await;
    is_in_sync(&world).await;
    world.acme.submit(buy("0.5", "64000")).await.expect_refusal("halted");

    world.resume_venue().await;
    world.acme.place(buy("0.5", "64000")).await.reaches(State::VenueConfirmedFilled).await;
    world.finish_with_incidents(&[GenerationVoid]).await;
}

#[tokio::test]
async fn a_liquidation_is_booked_whatever_its_ref_and_null_fields() {
    let world = World::with(|setup| setup.file.audit_interval = "1h").await;
    let liquidation = json!({
        "tenant": "acme", "ref": "liq-1", "payload_hash": null, "kind": "place", "account": "demo",
        "instrument": "BTC-USD", "version": 1, "at": "2027-01-02T03:04:05Z", "status": "filled",
        "reason": {"code": "liquidation", "message": null}, "venue_order_id": "L1", "side": "sell",
        "quantity": "2", "price": null, "filled_quantity": "2", "filled_notional": "120000", "fees": null,
    });

    world.venue.control.append_to_feed(&liquidation).await.unwrap();

    world.incident(domain::IncidentKind::OrderAdopted).await;
    world.acme.has("BTC", "98", "0").await;
    world.acme.has("USD", "1120000", "0").await;
}
