//! What takes two operators.

use super::{alice, command, escalate, fence, status_of, token, with_token, world_without_fences};
use crate::lost_history::is_in_sync;
use crate::world::{World, buy, decimal, eventually, with};
use client::operator::{
    Attestation, EscalationFilter, IncidentFilter, IncidentStatus, OperatorClient, ProposalStatus, Verb,
};
use domain::{Basis, IncidentKind, Ref, State};
use protocol::faults::ShiftPosition;
use serde_json::{Value, json};

/// The intent's draft, with its blanks filled in.
async fn record(api: &OperatorClient, reference: Ref, figures: Value) -> Attestation {
    let draft = api.intent("acme", reference).await.unwrap().record_draft.unwrap();
    let record = with(with(draft, json!({"at": chrono::Utc::now()})), figures);
    Attestation { fence: false, record: Some(serde_json::from_value(record).unwrap()), ..fence() }
}

#[tokio::test]
async fn one_operator_alone_cannot_attest_and_evidence_closes_the_escalation() {
    let world = world_without_fences().await;
    let (alice, bob) = (alice(&world), with_token(&world, &token(&world, "create bob").await));
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    let later = escalate(&world, &world.globex, buy("2", "60000")).await;

    let first = alice.escalations(&EscalationFilter { limit: Some(1), ..Default::default() }).await.unwrap();
    let entry = &first.escalations[0];
    assert_eq!(
        (first.total, entry.reference, entry.payload_hash),
        (2, order.reference, order.now().await.payload_hash)
    );
    assert_eq!(entry.held.as_ref().unwrap().to_string(), "60000 USD");
    assert!(entry.claim_epoch >= 1 && !entry.signals.is_empty(), "{entry:?}");
    let rest = alice
        .escalations(&EscalationFilter { cursor: first.next_cursor, ..Default::default() })
        .await
        .unwrap();
    assert_eq!(
        (rest.escalations.len(), rest.escalations[0].reference, rest.next_cursor),
        (1, later.reference, None)
    );

    alice.requery("acme", order.reference, "").await.unwrap();
    alice.assign("acme", order.reference, Some("Bob")).await.unwrap();
    command(&world, &world.operator.secret, &format!("escalation comment {} phoned", order.id)).await;
    let bobs = command(&world, &world.operator.secret, "escalation list --assignee bob").await;
    assert!(bobs.contains(&order.reference.to_string()) && bobs.contains("1 in all"), "{bobs}");

    let proposal = alice.attest("acme", order.reference, &fence()).await.unwrap();
    for words in ["token ALICE", "create reader --role read"] {
        let other_token = with_token(&world, &token(&world, words).await);
        assert_eq!(status_of(other_token.approve(proposal.id, "").await), 403, "{words}");
    }
    assert_eq!(status_of(alice.approve(proposal.id, "").await), 403);
    assert_eq!(order.now().await.state, State::Unknown);
    world.acme.has("USD", "1000000", "60000").await;

    world.venue.release().await;
    order.reaches(State::VenueConfirmedLive).await;
    later.reaches(State::VenueConfirmedLive).await;
    assert_eq!(alice.escalations(&EscalationFilter::default()).await.unwrap().total, 0);
    assert_eq!(status_of(bob.approve(proposal.id, "").await), 409);
    assert_eq!(status_of(alice.attest("acme", order.reference, &fence()).await), 409);
    let detail = alice.intent("acme", order.reference).await.unwrap();
    assert_eq!(detail.proposals[0].status, ProposalStatus::Overtaken);
    let verbs = Vec::from_iter(detail.actions.iter().map(|action| action.verb));
    assert_eq!(verbs, [Verb::Propose, Verb::Comment, Verb::Assign, Verb::Requery]);
    world.finish().await;
}

#[tokio::test]
async fn an_attested_record_must_be_about_its_intent_and_is_booked_once() {
    let world = world_without_fences().await;
    let (alice, bob) = (alice(&world), with_token(&world, &token(&world, "create bob").await));
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    let partial = json!({
        "status": "partial", "version": 2, "venue_order_id": "7", "filled_quantity": "0.25", "filled_notional": "15000",
    });
    let strays = [
        json!({"tenant": "globex"}),
        json!({"ref": "0".repeat(32)}),
        json!({"payload_hash": "0".repeat(64)}),
        json!({"account": "other"}),
        json!({"instrument": "ETH-USD"}),
        json!({"side": "sell"}),
        json!({"filled_quantity": null}),
    ];
    for stray in strays {
        let attestation = record(&alice, order.reference, with(partial.clone(), stray.clone())).await;
        assert_eq!(status_of(alice.attest("acme", order.reference, &attestation).await), 400, "{stray}");
    }

    let attestation = record(&alice, order.reference, partial).await;
    let declined = alice.attest("acme", order.reference, &attestation).await.unwrap().id;
    bob.decline(declined, "The ticket says otherwise").await.unwrap();
    assert_eq!(status_of(bob.approve(declined, "").await), 409);
    let id = alice.attest("acme", order.reference, &attestation).await.unwrap().id;
    world.acme.has("USD", "1000000", "60000").await;
    let (one, other) = tokio::join!(bob.approve(id, ""), bob.approve(id, ""));
    assert!(one.is_ok() != other.is_ok(), "{one:?} {other:?}");
    assert!(order.reaches(State::VenueConfirmedPartial).await.attested);
    assert_eq!(order.basis().await, Basis::Attested);
    world.acme.has("USD", "985000", "45000").await;
    assert_eq!(world.count("SELECT count(*) FROM proposal WHERE change LIKE '%demo%'").await, 0);

    let stale = record(&alice, order.reference, json!({"status": "canceled", "version": 1})).await;
    assert_eq!(status_of(alice.attest("acme", order.reference, &stale).await), 409);
    let closing = record(&alice, order.reference, json!({"status": "canceled", "version": 3})).await;
    bob.approve(alice.attest("acme", order.reference, &closing).await.unwrap().id, "").await.unwrap();
    world.acme.has("USD", "985000", "0").await;
    assert_eq!(world.venue.arrivals_of(&order).await.commands, 1);
}

#[tokio::test]
async fn an_approved_adjustment_closes_a_position_mismatch() {
    let world = World::start().await;
    let (alice, bob) = (alice(&world), token(&world, "create bob").await);
    let [tenant, account, instrument] = ["acme", "demo", "BTC-USD"].map(String::from);
    world
        .venue
        .control
        .shift_position(&ShiftPosition { tenant, account, instrument, by: decimal("0.5") })
        .await
        .unwrap();
    let incident = eventually(async || {
        alice.incidents(&IncidentFilter::default()).await.unwrap().incidents.pop().ok_or("an incident".into())
    })
    .await;
    assert_eq!(incident.kind, IncidentKind::PositionMismatch);

    let adjust = format!(
        "incident adjust {} --balance BTC=0.5 --balance USD=-32000 --evidence statement",
        incident.id
    );
    for page in 1..=2 {
        command(&world, &world.operator.secret, &format!("{adjust}-{page}")).await;
    }
    world.acme.has("BTC", "100", "0").await;
    command(&world, &bob, "proposal approve 1").await;
    assert_eq!(status_of(with_token(&world, &bob).approve(2, "").await), 409);

    world.acme.has("BTC", "100.5", "0").await;
    world.acme.has("USD", "968000", "0").await;
    assert_eq!(
        world.count("SELECT count(*) FROM position WHERE (net_quantity, adjusted) = (0.5, 0.5)").await,
        1
    );
    assert_eq!(alice.incidents(&IncidentFilter::default()).await.unwrap().total, 0);
    assert_eq!(status_of(alice.resolve(incident.id, "again").await), 409);
    let resolved = IncidentFilter { status: Some(IncidentStatus::Resolved), ..Default::default() };
    assert_eq!(alice.incidents(&resolved).await.unwrap().incidents[0].resolved_by.as_deref(), Some("bob"));
}

#[tokio::test]
async fn an_order_that_a_lost_journal_left_open_is_closed_by_attestation() {
    let world = World::start().await;
    let (alice, bob) = (alice(&world), with_token(&world, &token(&world, "create bob").await));
    let order = world.acme.rest(buy("1", "60000")).await;
    world.venue.process.forget().unwrap();
    world.venue.process.start().await.unwrap();
    let changed = IncidentFilter { kind: Some(IncidentKind::JournalChanged), ..Default::default() };
    let incident = eventually(async || {
        alice.incidents(&changed).await.unwrap().incidents.pop().ok_or("an incident".into())
    })
    .await;

    let closing = record(&alice, order.reference, json!({"status": "canceled", "version": 1})).await;
    bob.approve(alice.attest("acme", order.reference, &closing).await.unwrap().id, "").await.unwrap();
    assert!(order.reaches(State::VenueConfirmedCanceled).await.attested);
    world.acme.has("USD", "1000000", "0").await;

    alice.resolve(incident.id, "Their disk failed").await.unwrap();
    is_in_sync(&world).await;
    world.acme.submit(buy("1", "60000")).await.expect_refusal("halted");
    command(&world, &world.operator.secret, "venue resume sandbox --reason checked").await;
    world.acme.rest(buy("1", "60000")).await;
}

#[tokio::test]
async fn an_attested_version_that_is_too_high_does_not_hide_a_later_fill() {
    // An audit before the release would rightly miss the attested order at the venue.
    let world = World::with(|setup| (setup.faults.no_fence, setup.file.audit_interval) = (true, "1h")).await;
    let (alice, bob) = (alice(&world), with_token(&world, &token(&world, "create bob").await));
    let order = escalate(&world, &world.acme, buy("1", "60000")).await;
    let mistyped = json!({
        "status": "live", "version": 11, "venue_order_id": "7", "filled_quantity": "0", "filled_notional": "0",
    });
    let attestation = record(&alice, order.reference, mistyped).await;
    bob.approve(alice.attest("acme", order.reference, &attestation).await.unwrap().id, "").await.unwrap();

    world.venue.release().await;
    world.venue.fill(&order, "0.25").await;

    assert!(!order.reaches(State::VenueConfirmedPartial).await.attested);
    world.finish_with_incidents(&[domain::IncidentKind::RecordConflict]).await;
}
