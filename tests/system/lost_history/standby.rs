//! What the ledger does about PostgreSQL's standbys before any failover.

use crate::world::{World, buy, new_id, until, with};
use domain::State;
use rig::{Postgres, Proxy, Service};
use serde_json::json;
use sqlx::raw_sql;

/// A standby that streams through a proxy. The primary does not wait for it yet.
async fn add_standby(world: &World) -> (Postgres, Proxy) {
    let (primary, dir) = (world.postgres.as_ref().unwrap(), world.dir.path().join("standby"));
    let replication = Proxy::before(format!("127.0.0.1:{}", primary.port())).await.unwrap();
    primary.standby_in(&dir, replication.address().port()).await.unwrap();
    (Postgres::start(&dir).await.unwrap(), replication)
}

async fn make_it_synchronous(world: &World) {
    for statement in ["ALTER SYSTEM SET synchronous_standby_names = 'standby'", "SELECT pg_reload_conf()"] {
        raw_sql(statement).execute(&world.db).await.unwrap();
    }
    let synchronous = "SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'";
    until("the standby is synchronous", async || world.count(synchronous).await == 1).await;
}

/// As an administrator would, who sees commits hang.
async fn cancel_waiting_commits(world: &World) {
    const CANCEL: &str =
        "SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
    world.count(CANCEL).await;
}

#[tokio::test]
async fn an_asynchronous_standby_gets_a_warning_and_a_gauge() {
    let world = World::start().await;
    let gauge = async || world.metric("ledger_standby_asynchronous", &[]).await;
    assert_eq!(gauge().await, 0.0);

    let _standby = add_standby(&world).await;

    until("the gauge shows it", async || gauge().await == 1.0).await;
    let reconciler = world.ledger.replica(Service::Reconciler, 0);
    until("the log warns", async || reconciler.log().contains("none is synchronous")).await;
    make_it_synchronous(&world).await;
    assert_eq!(gauge().await, 0.0);
}

#[tokio::test]
async fn a_commit_whose_wait_for_the_standby_is_canceled_gives_no_receipt_and_no_send() {
    let world = World::start().await;
    let (_standby, replication) = add_standby(&world).await;
    make_it_synchronous(&world).await;
    let mut permit = world.hold_permit().await;
    let permitted = world.acme.place(buy("1", "60000")).await;
    permit.is_reached().await;

    replication.stall();
    permit.let_through().await;
    let body = with(buy("1", "50000"), json!({"intent_id": new_id()}));
    let adapter = world.ledger.replica(Service::VenueAdapter, 0);
    let is_refused =
        |line: &str| line.contains("take send permits") && line.contains("warned during a commit");
    let requests = async {
        // The second finds the intent, which the primary has, and must wait for the standby all the same.
        for _ in 0..2 {
            world.acme.submit(body.clone()).await.expect_problem(503, "unavailable");
        }
        until("the permit is given up", async || adapter.log().lines().any(is_refused)).await;
    };
    let administrator = until("the requests are answered", async || {
        cancel_waiting_commits(&world).await;
        false
    });
    tokio::select! {
        () = requests => {}
        () = administrator => {}
    }
    assert_eq!(
        world.venue.control.arrivals().await.unwrap().iter().map(|it| it.counts.commands).sum::<u32>(),
        0
    );

    replication.heal();
    permitted.reaches(State::NotAcceptedFenced).await;
    // The primary kept this intent too. It is live, or fenced if its permit's commit was canceled as well.
    let repeat = world.acme.submit(body).await;
    assert!(repeat.headers.contains_key("idempotent-replayed"), "{repeat:?}");
    world.finish().await;
}
