//! Doubt that a venue without fences cannot end.

use crate::world::{Submitted, World, buy, eventually};
use domain::{Basis, IncidentKind, State};
use protocol::operator::{Escalations, IntentSummary};

async fn escalations(world: &World) -> Vec<IntentSummary> {
    world.operator.get("/v1/escalations").await.expect(200).read::<Escalations>().escalations
}

/// An order whose command is held back, once it is escalated and the venue has denied having it.
async fn escalated_order() -> (World, Submitted, IntentSummary) {
    let world =
        World::with(|setup| (setup.faults.no_fence, setup.file.audit_interval) = (true, "300ms")).await;
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    let order = world.acme.place(buy("0.5", "60000")).await;
    let is_denied = |entry: &IntentSummary| entry.signals.iter().any(|it| it.what == "query: not found");
    let entry = eventually(async || {
        let queue = escalations(&world).await;
        queue.iter().find(|entry| is_denied(entry)).cloned().ok_or_else(|| format!("{queue:?}"))
    })
    .await;
    (world, order, entry)
}

#[tokio::test]
async fn an_escalated_order_keeps_its_hold_until_its_command_lands() {
    let (world, order, entry) = escalated_order().await;

    assert_eq!((entry.reference, entry.payload_hash), (order.reference, order.now().await.payload_hash));
    assert_eq!(entry.held.unwrap().to_string(), "30000 USD");
    let proposal = world.attest_fence(&order).await;
    assert_eq!(order.submit_again().await.expect_replay().state, State::Unknown);
    world.acme.has("USD", "1000000", "30000").await;

    world.venue.release().await;
    order.reaches(State::VenueConfirmedLive).await;
    assert!(escalations(&world).await.is_empty());
    world.second_operator().await.approve(&proposal).await.expect(409);
    world.finish().await;
}

#[tokio::test]
async fn two_operators_attest_a_fence_and_the_venue_can_still_overrule_them() {
    let (world, order, _) = escalated_order().await;

    let proposal = world.attest_fence(&order).await;
    world.second_operator().await.approve(&proposal).await.expect(200);

    let intent = order.now().await;
    assert_eq!((intent.state, intent.attested), (State::NotAcceptedFenced, true));
    assert_eq!(order.history().await.last().unwrap().basis, Basis::Attested);
    world.acme.has("USD", "1000000", "0").await;
    assert!(escalations(&world).await.is_empty());

    world.venue.release().await;
    assert!(!order.reaches(State::VenueConfirmedLive).await.attested);
    world.acme.has("USD", "1000000", "30000").await;
    world.finish_with_one_incident_each(&[IncidentKind::VerdictOverruled]).await;
}
