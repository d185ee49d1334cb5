//! A venue that a tenant no longer uses, and that is switched off.

use super::{add_second_venue, buy_sol, with_second_venue};
use crate::world::{Reply, TenantFile, World, buy, new_id, until};
use domain::{IncidentKind, State};
use serde_json::json;

async fn withdraw(world: &World) -> Reply {
    let withdrawal = json!({"funding_id": new_id(), "account": "demo", "asset": "USD", "amount": "-1"});
    world.operator.post("/v1/tenants/acme/fundings", withdrawal).await
}

async fn refusal_to_retire(world: &World, options: &[&str]) -> String {
    world.ledger.run(&[&["venue", "retire", "second"], options].concat()).await.unwrap_err().to_string()
}

async fn restart_postgres(world: &mut World) {
    world.crash_postgres().await;
    world.start_postgres().await;
    let in_sync = "SELECT count(*) FROM venue WHERE synced_boot = pg_postmaster_start_time()";
    until("the healthy venue is in sync", async || world.count(in_sync).await == 1).await;
    until("intake is back", async || world.acme.submit(buy("1", "1")).await.status == 202).await;
}

#[tokio::test]
async fn a_retired_venue_holds_up_nothing_and_comes_back_when_it_is_applied_again() {
    let mut world = World::start().await;
    let second = add_second_venue(&world, TenantFile::default()).await;
    let order = world.acme.rest(buy_sol()).await;
    assert!(refusal_to_retire(&world, &["--force"]).await.contains("it has 1 open orders"));
    order.cancel().await.reaches(State::VenueConfirmedApplied).await;
    order.reaches(State::VenueConfirmedCanceled).await;

    world.ledger.run(&["venue", "retire", "second"]).await.unwrap();
    second.process.kill();
    restart_postgres(&mut world).await;

    world.acme.submit(buy_sol()).await.expect_refusal("market_not_enabled");
    world.acme.submit(order.cancellation()).await.expect_refusal("market_not_enabled");
    assert_eq!(world.acme.abandon(&new_id()).await.state, State::RejectedPreDispatch);
    withdraw(&world).await.expect(200);
    world.acme.place(json!({"kind": "cancel_all"})).await.reaches(State::VenueConfirmedApplied).await;
    let listed = world.ledger.run(&["tenant", "list"]).await.unwrap();
    world.ledger.apply(&listed).await.unwrap();
    assert_eq!(world.count("SELECT count(*) FROM venue WHERE retired").await, 1);
    let enabled = world.ledger.apply(&listed.replace("enabled = false", "enabled = true")).await;
    assert!(enabled.unwrap_err().to_string().contains("which is retired"));

    world.apply(&with_second_venue(TenantFile::default(), &second.url_for_ledger())).await;
    world.acme.submit(buy_sol()).await.expect_problem(503, "recovering");
    second.process.start().await.unwrap();
    until("it is in sync", async || world.count("SELECT count(*) FROM venue WHERE replaying").await == 0)
        .await;
    world.acme.rest(buy_sol()).await;
    assert_eq!(world.count("SELECT count(*) FROM incident").await, 0);
}

#[tokio::test]
async fn cancel_all_acts_beside_a_dead_venue_whose_forced_retirement_keeps_withdrawals_waiting() {
    let mut world = World::start().await;
    let second = add_second_venue(&world, TenantFile::default()).await;
    second.process.kill();
    restart_postgres(&mut world).await;
    let resting = world.acme.rest(buy("1", "60000")).await;
    world.ledger.run(&["recover", "--no-wait"]).await.unwrap();
    let loss = world.incident(IncidentKind::HistoryLost).await;

    let cancel_all = world.acme.place(json!({"kind": "cancel_all"})).await;
    resting.reaches(State::VenueConfirmedCanceled).await;
    assert_eq!(cancel_all.now().await.state, State::Dispatching);

    assert!(refusal_to_retire(&world, &[]).await.contains("--force"));
    world.ledger.run(&["venue", "retire", "second", "--force"]).await.unwrap();
    cancel_all.reaches(State::VenueConfirmedApplied).await;
    for incident in [loss, world.incident(IncidentKind::RetiredOutOfSync).await] {
        assert!(withdraw(&world).await.expect(503).text.contains(&incident.kind.to_string()));
        let path = format!("/v1/incidents/{}/resolve", incident.id);
        world.operator.post(&path, json!({"reason": "The statement agrees."})).await.expect(200);
    }
    withdraw(&world).await.expect(200);
}

#[tokio::test]
async fn a_forced_retirement_rejects_the_orders_that_could_get_no_verdict() {
    let mut world = World::start().await;
    add_second_venue(&world, TenantFile::default()).await.process.kill();
    restart_postgres(&mut world).await;
    let unsent = world.acme.place(buy_sol()).await;

    world.ledger.run(&["venue", "retire", "second", "--force"]).await.unwrap();

    unsent.is_refused(State::RejectedPreDispatch, "market_not_enabled").await;
}
