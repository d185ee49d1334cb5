//! An order is never replayed, and nothing but the venue's word settles it.

use super::order;
use crate::console::Visitor;
use crate::world::{Submitted, World, seconds_from_now, until, with};
use domain::{IncidentKind, State};
use rig::{Postgres, Service};
use serde_json::json;

#[tokio::test]
async fn a_venue_that_acts_crashes_and_asks_for_a_resend_gets_a_gap_fill() {
    let world = World::start().await;
    let engine = super::start_engine(world.dir.path(), "4.4", &[]).await;
    // A status request would settle the order before it has been looked at.
    let fix = format!("fix = {{ {}, status_requests_per_second = 0 }}", super::USUAL);
    world.add_venues(super::venue_tables("engine", &engine.url(), &fix)).await;
    engine.post("/faults", json!({"crash_after_acting": true})).await;

    let lost = world.acme.place(order("1", "20")).await;
    lost.reaches(State::Unknown).await;
    until("the venue has crashed", async || engine.0.pid().is_none()).await;
    engine.0.start().await.unwrap();
    world.shows(&lost, "|35=4|").await;
    // The venue takes this after whatever answered its ResendRequest.
    world.acme.rest(order("1", "10")).await;
    assert_eq!(engine.arrivals_of(&lost).await, 1, "the order was replayed");

    let page = world.operator.get(&lost.operator_path()).await.read::<serde_json::Value>();
    let number = page["fix_messages"][0]["text"].as_str().unwrap().split(['=', '|']).nth(1).unwrap();
    engine.post("/send", json!({"msg_type": "3", "fields": [[45, number], [373, "5"]]})).await;
    world.shows(&lost, "|35=3|").await;
    world.acme.rest(order("1", "10")).await;
    assert_eq!(lost.now().await.state, State::Unknown);
    world.acme.has("USD", "1000000", "40.4").await;
    let visitor = Visitor::sign_in(&world.operator.url, &world.operator.secret).await;
    let page = visitor.get(&format!("/tenants/acme/intents/{}", lost.reference)).await.expect(200).text;
    assert!(page.contains("35=D") && page.contains("got a gap fill"), "{page}");

    engine.fill(&lost, "1", "20").await;
    lost.reaches(State::VenueConfirmedFilled).await;
}

#[tokio::test]
async fn pending_unknown_and_unavailable_are_no_verdicts_and_a_lost_cancel_is_issued_afresh() {
    let world = World::start().await;
    let engine = world.add_engine("answer_timeout = '2s'").await;
    let resting = world.acme.rest(order("1", "10")).await;

    engine.post("/faults", json!({"pending_only": true})).await;
    let pending = world.acme.place(order("1", "20")).await;
    world.shows(&pending, "|150=A|").await;
    pending.reaches(State::Unknown).await;
    engine.post("/faults", json!({"ignore": true})).await;
    let (ignored, cancel) = (world.acme.place(order("1", "30")).await, resting.cancel().await);
    world.shows(&ignored, "query: not found").await;
    cancel.reaches(State::Unknown).await;
    engine
        .post("/faults", json!({"business_reject": {"reason": 4, "after_acting": true}, "msg_types": ["D"]}))
        .await;
    let unavailable = world.acme.place(order("1", "40")).await;

    unavailable.reaches(State::VenueConfirmedLive).await;
    assert!(unavailable.was_ever(State::Unknown).await);
    resting.reaches(State::VenueConfirmedCanceled).await;
    cancel.is_refused(State::VenueRejected, "order_closed").await;
    assert_eq!([pending.now().await.state, ignored.now().await.state], [State::Unknown; 2]);
    world.acme.has("USD", "1000000", "90.9").await;

    engine.post("/faults", json!({"session_reject": {"reason": 5}})).await;
    world.acme.place(order("1", "50")).await.reaches(State::VenueRejected).await;
    engine.had_nothing_twice().await;
}

#[tokio::test]
async fn a_fill_outlives_its_reader_a_replaced_owner_commits_nothing_and_a_throttled_order_expires() {
    let world = World::with(|setup| setup.replicas = 2).await;
    let [first, second] = [0, 1].map(|number| world.ledger.replica(Service::VenueAdapter, number));
    second.terminate().await.unwrap();
    let engine = world.add_engine("commands_per_second = 2").await;
    let resting = world.acme.rest(order("2", "20")).await;

    let mut commit = world.hold_writes_to("fix_execution").await;
    engine.fill(&resting, "1", "20").await;
    commit.is_reached().await;
    first.kill();
    commit.abort().await;
    first.start().await.unwrap();
    resting.reaches(State::VenueConfirmedPartial).await;

    first.freeze().unwrap();
    engine.post("/disconnect", json!({})).await;
    second.start().await.unwrap();
    engine.fill(&resting, "1", "19").await;
    resting.reaches(State::VenueConfirmedFilled).await;
    let waiting = world.acme.place_many(8, &order("1", "10")).await;
    first.thaw().unwrap();
    for order in &waiting {
        order.reaches(State::VenueConfirmedLive).await;
    }

    // Intake does not count these cancels against the order, and the throttle takes four seconds over them.
    let hasty = with(order("1", "10"), json!({"not_after": seconds_from_now(3)}));
    let batch = waiting.iter().map(Submitted::cancellation).chain([hasty, order("1", "10")]);
    let [.., hasty, behind_it] = &world.acme.place_together(batch).await[..] else { unreachable!() };
    hasty.is_refused(State::RejectedPreDispatch, "expired").await;
    behind_it.reaches(State::VenueConfirmedLive).await;
    assert!(hasty.was_ever(State::Dispatching).await);
    assert_eq!(engine.arrivals_of(hasty).await, 0);

    until("nothing is unsettled", async || world.unsettled().await == 0).await;
    let (arrivals, sent) =
        (engine.0.get("/arrivals").await.unwrap(), world.count("SELECT count(permit_at) FROM intent").await);
    assert_eq!(arrivals.as_object().unwrap().len() as i64, sent);
    assert_eq!(world.count("SELECT count(*) FROM intent WHERE permit_at > deadline").await, 0);
    assert_eq!(resting.fills().await.len(), 2);
    world.acme.has("SOL", "2", "0").await;
    engine.had_nothing_twice().await;
}

#[tokio::test]
async fn after_a_restore_the_venue_replays_and_a_retry_makes_no_second_order() {
    let world = World::with(|setup| setup.database_proxy = true).await;
    let engine = world.add_engine("").await;
    let resting = world.acme.rest(order("2", "20")).await;
    world.stop(Service::VenueAdapter).await;
    let unsent = world.acme.place(order("1", "30")).await;
    unsent.reaches(State::Dispatching).await;
    let copy = world.dir.path().join("copy");
    world.postgres.as_ref().unwrap().backup_to(&copy).await.unwrap();

    world.ledger.start().await.unwrap();
    let lost = world.acme.rest(order("1", "40")).await;
    let amend = resting.amend(1, json!({"price": "21", "not_after": seconds_from_now(600)})).await;
    amend.reaches(State::VenueConfirmedApplied).await;
    engine.fill(&resting, "1", "20").await;
    resting.reaches(State::VenueConfirmedPartial).await;
    // An audit that is under way would have the restored ledger adopt the lost order, and its retry would be a replay.
    world.stop(Service::VenueAdapter).await;
    let restored = Postgres::start(&copy).await.unwrap();
    world.database_link().point_at(format!("127.0.0.1:{}", restored.port()));
    world.ledger.start().await.unwrap();

    let stopped = world.session(|session| session["state"] == "stopped").await;
    let expected = engine.0.get("/session").await.unwrap()["next_inbound"].take();
    assert!(stopped["detail"].as_str().unwrap().contains(&format!("expects {expected}")), "{stopped}");
    world.incident(IncidentKind::SequenceMismatch).await;
    world.incident(IncidentKind::HistoryLost).await;
    assert_eq!(lost.submit_again().await.status, 503);
    let change = json!({"next_outbound": expected, "reason": "The database was restored."});
    world.operator.post("/v1/venues/engine/session", change).await.expect(200);

    // A halt would refuse a new intent as never sent, and these were sent.
    world.operator.post("/v1/tenants/acme/halt", json!({"reason": "Restored."})).await.expect(200);
    for intent in [&lost, &amend] {
        until("the retry is taken", async || intent.submit_again().await.status != 503).await;
    }
    assert_eq!(amend.submit_again().await.expect_replay().state, State::VenueConfirmedApplied);
    for order in [&unsent, &lost] {
        order.reaches(State::VenueConfirmedLive).await;
    }
    world.acme.has("USD", "999980", "91.91").await;
    engine.had_nothing_twice().await;
}
