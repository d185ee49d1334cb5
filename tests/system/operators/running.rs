//! Fundings, tokens, halts and the state gauges.

use super::{alice, command, escalate, status_of, token, with_token};
use crate::world::{World, buy, eventually, with};
use client::operator::{ActionFilter, Funded, Verb};
use domain::State;
use rig::Service;
use serde_json::json;

#[tokio::test]
async fn a_funding_is_exact_and_is_booked_once() {
    let world = World::start().await;
    let fund = async |id: &str, asset: &str, amount: &str| {
        let body = format!(
            r#"{{"funding_id": "{id}", "account": "marker", "asset": "{asset}", "amount": {amount}}}"#
        );
        world.operator.post("/v1/tenants/acme/fundings", body).await
    };
    let large = "123456789012345678901234567890.000000000000000000001";
    let (one, other) = tokio::join!(fund("marker-1", "USD", large), fund("marker-1", "USD", large));
    assert_ne!(one.expect(200).read::<Funded>().replayed, other.expect(200).read::<Funded>().replayed);
    fund("marker-1", "USD", &format!("\"{large}00\"")).await.expect(200);
    assert_eq!(
        fund("marker-1", "USD", "1").await.expect_problem(409, "payload_conflict")["fields"],
        json!(["amount"])
    );
    for (asset, amount, cause) in
        [("usd", "1", "USD"), ("USD", "\"1,000\"", "amount"), ("USD", "1e101", "100 digits")]
    {
        let problem = fund("marker-2", asset, amount).await.expect_problem(400, "invalid_request");
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    let account = world.acme.for_account("marker");
    account.rest(buy("1", "60000")).await;
    fund("marker-2", "USD", &format!("-{large}")).await.expect_problem(422, "insufficient_funds");
    account.has("USD", large, "60000").await;
    command(&world, &world.operator.secret, "fund acme marker -0.000000000000000000001 USD").await;
    account.has("USD", "123456789012345678901234567890", "60000").await;

    let clear = "SELECT count(*) FROM (SELECT f::text FROM funding f UNION ALL SELECT a::text FROM action a) r (line) \
                 WHERE line LIKE '%marker%'";
    assert_eq!(world.count(clear).await, 0);
}

#[tokio::test]
async fn halts_stop_orders_but_not_cancels_and_stay_on_the_record() {
    let world = World::start().await;
    let bob = token(&world, "create bob").await;
    let ether = || with(buy("1", "100"), json!({"instrument": "ETH-USD"}));
    let scopes = [
        ("sandbox", [422, 422]),
        ("--tenant acme", [422, 202]),
        ("--tenant acme --market BTC-USD", [202, 202]),
    ];
    for (scope, others) in scopes {
        let resting = world.acme.rest(buy("1", "60000")).await;
        assert!(command(&world, &bob, &format!("halt {scope} --reason drill")).await.contains("drill"));
        world.acme.submit(buy("1", "60000")).await.expect_refusal("halted");
        assert_eq!(
            [world.acme.submit(ether()).await.status, world.globex.submit(ether()).await.status],
            others
        );
        resting.cancel().await.reaches(State::VenueConfirmedApplied).await;
        assert_eq!(
            command(&world, &bob, &format!("resume {scope} --reason over")).await,
            "Nothing is halted."
        );
    }
    world.operator.post("/v1/venues/sandbox/halt", "").await.expect_problem(400, "invalid_request");
    world.operator.post("/v1/venues/nowhere/halt", json!({"reason": "x"})).await.expect(404);

    let bobs = ActionFilter { operator: Some("bob".into()), ..Default::default() };
    let actions = alice(&world).actions(&bobs).await.unwrap().actions;
    assert_eq!(
        Vec::from_iter(actions.iter().map(|action| action.verb)),
        [Verb::Resume, Verb::Halt].repeat(3)
    );
    for rewrite in ["UPDATE action SET note = ''", "DELETE FROM action", "TRUNCATE action"] {
        let error = sqlx::query(rewrite).execute(&world.db).await.unwrap_err();
        assert!(error.to_string().contains("append-only"), "{error}");
    }
    token(&world, "revoke bob").await;
    assert_eq!(status_of(with_token(&world, &bob).whoami().await), 401);
    world.finish().await;
}

#[tokio::test]
async fn state_gauges_stay_true_without_the_reconciler_and_are_absent_without_postgres() {
    // After its answer timeout the ledger would issue the cancel again.
    let mut world =
        World::with(|setup| (setup.faults.no_fence, setup.file.answer_timeout) = (true, "1h")).await;
    escalate(&world, &world.acme, buy("1", "60000")).await;
    let resting = world.acme.rest(buy("1", "50000")).await;
    escalate(&world, &world.acme, resting.amendment(1, json!({"price": "55000"}))).await;
    escalate(&world, &world.acme, resting.cancellation()).await;
    world.kill(Service::Reconciler);

    let expected = [
        r#"ledger_unknown_intents{tenant="acme"} 3"#,
        r#"ledger_unknown_intents{tenant="globex"} 0"#,
        r#"ledger_escalations{tenant="acme"} 3"#,
        r#"ledger_held_in_doubt{tenant="acme",asset="USD"} 115000"#,
        r#"ledger_venue_link_up{venue="sandbox"} 1"#,
        r#"ledger_halted{scope="market"} 0"#,
        r#"ledger_incidents_open{kind="feed_gap"} 0"#,
        "ledger_recovering 0",
    ];
    // One slow link check takes the link down for a moment.
    eventually(async || {
        let text = world.ledger.replica(Service::Console, 0).metrics().await.unwrap();
        let missing = expected.iter().find(|line| !text.lines().any(|it| it == **line));
        missing.map_or(Ok(()), |line| Err(format!("for {line} in\n{text}")))
    })
    .await;
    for age in ["ledger_unknown_oldest_age_seconds", "ledger_unsettled_cancel_oldest_age_seconds"] {
        let acme = [("tenant", "acme")];
        world.counts(world.metric(age, &acme).await as u32 + 1, age, &acme).await;
    }
    // They name every tenant, so they are not served to whoever can reach the pages.
    world.operator.get("/metrics").await.expect(404);

    world.crash_postgres().await;
    let text = world.ledger.replica(Service::Console, 0).metrics().await.unwrap();
    assert!(!text.contains("ledger_unknown"), "{text}");
    world.operator.get("/v1/escalations").await.expect_problem(503, "unavailable");
}
