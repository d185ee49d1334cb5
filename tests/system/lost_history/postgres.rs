//! PostgreSQL goes back in time, in front of a venue that voids but does not deduplicate.

use super::{is_in_sync, retry};
use crate::world::{Api, Reply, Submitted, Tenant, World, buy, eventually, until, with};
use domain::IncidentKind::{FeedGap, HistoryLost, OrderAdopted};
use domain::State;
use protocol::client::Listing;
use rig::{Ledger, LedgerPlan, Postgres, Proxy, Service};
use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool, raw_sql};
use std::path::PathBuf;

/// A world, and an order that is unsent until the venue speaks again. It then fills.
async fn world_with_unsent_order() -> (World, Submitted) {
    let world = World::with(|setup| (setup.database_proxy, setup.file.audit_interval) = (true, "1s")).await;
    world.venue.inject(|faults| faults.link_down = true).await;
    let links = "SELECT count(link_up_since) FROM venue";
    until("the link is down", async || world.count(links).await == 0).await;
    let patient = with(buy("0.5", "64000"), json!({"not_after": "2999-01-01T00:00:00Z"}));
    let unsent = world.acme.place(patient).await;
    unsent.reaches(State::Dispatching).await;
    (world, unsent)
}

/// It waits for the feed too. A page that was still in Kafka at a switch would be recorded in the copy.
async fn let_fill(world: &World, unsent: &Submitted) {
    let position = async || world.count("SELECT after FROM feed").await;
    let before = position().await;
    world.venue.speak_again().await;
    unsent.reaches(State::VenueConfirmedFilled).await;
    until("the feed has told of it", async || position().await > before).await;
}

fn primary(world: &World) -> &Postgres {
    world.postgres.as_ref().unwrap()
}

fn copy_dir(world: &World) -> PathBuf {
    world.dir.path().join("copy")
}

async fn backup(world: &World) -> Postgres {
    primary(world).backup_to(&copy_dir(world)).await.unwrap();
    Postgres::start(&copy_dir(world)).await.unwrap()
}

/// The primary dies, and the services find `copy` at its address.
async fn switch_to(world: &mut World, copy: Postgres) {
    world.crash_postgres().await;
    world.db = PgPool::connect(&copy.url()).await.unwrap();
    world.database_link().point_at(format!("127.0.0.1:{}", copy.port()));
    world.postgres = Some(copy);
}

async fn recover(world: &World, database_url: &str) {
    world.ledger.run(&["recover", "--no-wait", "--database-url", database_url]).await.unwrap();
}

/// What happens on the primary after the copy was made.
struct LostTrading {
    /// Their clients retry at once.
    eager: Vec<Submitted>,
    /// Its client retries after the recovery.
    late: Submitted,
    /// Its command is still on the network.
    delayed: Submitted,
    /// A frozen adapter has its permit.
    stalled: Submitted,
}

impl LostTrading {
    async fn happens(world: &World, unsent: Submitted) -> Self {
        let_fill(world, &unsent).await;
        let (canceled, partly) =
            (world.acme.rest(buy("1", "59000")).await, world.globex.rest(buy("1", "60000")).await);
        let cancel = canceled.cancel().await;
        world.venue.fill(&partly, "0.25").await;
        let filled = world.globex.place(buy("0.2", "64000")).await;
        let late = world.acme.rest(buy("1", "58000")).await;
        world.settles().await;

        world.venue.hold_next_command().await;
        let delayed = world.acme.place(buy("0.1", "56000")).await;
        world.venue.receives(&delayed).await;

        let mut permit = world.hold_permit().await;
        let stalled = world.acme.place(buy("0.1", "55000")).await;
        permit.is_reached().await;
        world.ledger.replica(Service::VenueAdapter, 0).freeze().unwrap();
        permit.let_through().await;
        let in_hand = "SELECT count(permit_at) FROM intent WHERE state IN ('DISPATCHING', 'UNKNOWN')";
        until("the permit commits", async || world.count(in_hand).await == 2).await;
        Self { eager: vec![cancel, canceled, unsent, partly, filled], late, delayed, stalled }
    }

    async fn gets_made_good(self, world: World) {
        let Self { eager, late, delayed, stalled } = self;
        world.venue.speak_again().await;
        let plan = LedgerPlan { dir: world.dir.path().join("spares"), ..world.ledger.plan().clone() };
        let retries = futures_util::future::join_all(eager.iter().map(retry));
        let take_over = async {
            until("the copy answers", async || world.acme.get(&late.id).await.status != 503).await;
            let spares = Ledger::prepare(plan).await.unwrap();
            spares.replica(Service::VenueAdapter, 0).start().await.unwrap();
            spares
        };
        let (_, _spares) = tokio::join!(retries, take_over);
        world.incident(HistoryLost).await;
        is_in_sync(&world).await;

        let open = world.acme.api.get("/v1/intents?state=open").await.expect(200).read::<Listing>().intents;
        assert_eq!(open.iter().find(|it| it.reference == late.reference).unwrap().intent_id, None);
        assert_eq!(late.submit_again().await.expect_replay().state, State::VenueConfirmedLive);
        assert_eq!(late.now().await.intent_id.as_ref(), Some(&late.id));

        for forgotten in [&delayed, &stalled] {
            forgotten.submit_again().await.expect(202);
            forgotten.reaches(State::VenueConfirmedLive).await;
        }
        world.venue.release().await;
        assert_eq!(world.venue.arrivals_of(&delayed).await.voided, 1);
        let sleeper = world.ledger.replica(Service::VenueAdapter, 0);
        let logged = sleeper.log().len();
        sleeper.thaw().unwrap();
        // After a long enough sleep it gives its permit up instead.
        until("the old permit is spent", async || {
            world.venue.arrivals_of(&stalled).await.voided == 1
                || sleeper.log()[logged..].contains("take send permits")
        })
        .await;

        assert_eq!(world.venue.control.orders().await.unwrap().len(), 7, "one order for each intent");
        let losses = world.incidents().await.iter().filter(|it| it.kind == HistoryLost).count();
        assert_eq!(losses, 1);
        world.finish_with_incidents(&[HistoryLost, OrderAdopted]).await;
    }
}

#[tokio::test]
async fn a_standby_that_was_cut_off_is_promoted() {
    let (mut world, unsent) = world_with_unsent_order().await;
    let replication = Proxy::before(format!("127.0.0.1:{}", primary(&world).port())).await.unwrap();
    primary(&world).standby_in(&copy_dir(&world), replication.address().port()).await.unwrap();
    let standby = Postgres::start(&copy_dir(&world)).await.unwrap();
    let streaming = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'";
    until("the standby follows", async || world.count(streaming).await == 1).await;
    replication.cut();
    let lost = LostTrading::happens(&world, unsent).await;

    standby.promote().await.unwrap();
    switch_to(&mut world, standby).await;

    lost.gets_made_good(world).await;
}

#[tokio::test]
async fn a_backup_is_restored_and_recovered() {
    let (mut world, unsent) = world_with_unsent_order().await;
    let backup = backup(&world).await;
    let lost = LostTrading::happens(&world, unsent).await;

    recover(&world, &backup.url()).await;
    switch_to(&mut world, backup).await;

    lost.gets_made_good(world).await;
}

#[tokio::test]
async fn a_backup_is_restored_and_nobody_runs_recover() {
    let (mut world, unsent) = world_with_unsent_order().await;
    let backup = backup(&world).await;
    let lost = LostTrading::happens(&world, unsent).await;

    switch_to(&mut world, backup).await;

    lost.gets_made_good(world).await;
}

#[tokio::test]
async fn after_a_restore_a_feed_that_lags_is_waited_for() {
    let (mut world, unsent) = world_with_unsent_order().await;
    let backup = backup(&world).await;
    let_fill(&world, &unsent).await;

    world.venue.inject(|faults| faults.withhold_feed = true).await;
    switch_to(&mut world, backup).await;
    let behind = async || world.metric("ledger_audits_total", &[("result", "feed_behind")]).await > 0.0;
    until("an audit has waited for the feed in vain", behind).await;

    assert_eq!(
        world.count("SELECT count(*) FROM venue WHERE synced_boot = pg_postmaster_start_time()").await,
        0
    );
    world.venue.speak_again().await;
    is_in_sync(&world).await;
    world.finish_with_incidents(&[HistoryLost]).await;
}

#[tokio::test]
async fn after_a_restore_a_feed_with_a_gap_vouches_for_nothing() {
    let (mut world, unsent) = world_with_unsent_order().await;
    let backup = backup(&world).await;
    let_fill(&world, &unsent).await;

    world.venue.control.trim_feed().await.unwrap();
    switch_to(&mut world, backup).await;

    is_in_sync(&world).await;
    world.finish_with_incidents(&[FeedGap, HistoryLost]).await;
}

async fn withdraw(world: &World, route: &str, id: &str, amount: &str) -> Reply {
    let withdrawal = json!({"funding_id": id, "account": "demo", "asset": "USD", "amount": amount});
    eventually(async || {
        let reply = world.operator.post(&format!("/v1/tenants/acme/{route}"), &withdrawal).await;
        if reply.text.contains("unavailable") { Err(reply.text) } else { Ok(reply) }
    })
    .await
}

#[tokio::test]
async fn no_money_leaves_until_the_venue_is_in_sync_and_the_loss_is_resolved() {
    let mut world = World::with(|setup| setup.database_proxy = true).await;
    withdraw(&world, "lost-withdrawals", "paid", "-1000").await.expect_problem(409, "conflict");
    let backup = backup(&world).await;
    withdraw(&world, "fundings", "paid", "-1000").await.expect(200);
    world.acme.place(buy("15", "64000")).await.reaches(State::VenueConfirmedFilled).await;

    world.venue.inject(|faults| faults.link_down = true).await;
    switch_to(&mut world, backup).await;
    withdraw(&world, "fundings", "new", "-1000000").await.expect_problem(503, "recovering");

    world.venue.speak_again().await;
    let loss = world.incident(HistoryLost).await;
    is_in_sync(&world).await;
    withdraw(&world, "fundings", "new", "-40000").await.expect_problem(503, "recovering");
    for is_replay in [false, true] {
        let entered = withdraw(&world, "lost-withdrawals", "paid", "-1000").await.expect(200);
        assert_eq!(entered.read::<serde_json::Value>()["replayed"], is_replay);
    }

    world
        .operator
        .post(&format!("/v1/incidents/{}/resolve", loss.id), json!({"reason": "Entered."}))
        .await
        .expect(200);
    withdraw(&world, "fundings", "new", "-40000").await.expect_problem(422, "insufficient_funds");
    withdraw(&world, "fundings", "new", "-39000").await.expect(200);
    world.acme.has("USD", "0", "0").await;
}

#[tokio::test]
async fn after_a_restore_an_order_that_the_ledger_has_no_row_for_keeps_an_abandoned_one_from_going_out() {
    let (mut world, unsent) = world_with_unsent_order().await;
    let backup = backup(&world).await;
    assert_eq!(world.acme.abandon(&unsent.id).await.state, State::RejectedPreDispatch);
    world.venue.speak_again().await;
    world.acme.place(buy("0.2", "64000")).await.reaches(State::VenueConfirmedFilled).await;

    switch_to(&mut world, backup).await;

    unsent.reaches(State::NotAcceptedFenced).await;
    assert_eq!(world.venue.arrivals_of(&unsent).await.commands, 0);
    world.finish_with_incidents(&[HistoryLost, OrderAdopted]).await;
}

#[tokio::test]
async fn a_restore_to_before_a_tenant_existed_does_not_stop_intake() {
    let mut world = World::with(|setup| setup.database_proxy = true).await;
    let backup = backup(&world).await;
    let newcomer =
        "[tenants.initech]\nsandbox = true\nmarkets.BTC-USD = { venue = 'sandbox', tick = 1, lot = 1 }";
    world.ledger.apply(newcomer).await.unwrap();
    let key = world.ledger.create_key("initech").await.unwrap();
    let initech = Tenant::new("initech", Api::new(&world.acme.api.url, &key));
    initech.submit(buy("1", "1")).await.expect_refusal("insufficient_funds");

    switch_to(&mut world, backup).await;

    until("the key is forgotten", async || {
        let status = initech.submit(buy("1", "1")).await.status;
        assert!([401, 503].contains(&status), "{status}");
        status == 401
    })
    .await;
    is_in_sync(&world).await;
    world.finish().await;
}

/// Neither the server nor the services restart, so only `recover` can tell.
#[tokio::test]
async fn a_dump_is_restored_into_the_running_server() {
    let (mut world, unsent) = world_with_unsent_order().await;
    let url = primary(&world).url();
    let url_of = |database: &str| format!("{}/{database}", url.rsplit_once('/').unwrap().0);
    let dump = primary(&world).run("pg_dump", &["--inserts"]).await.unwrap();
    let dump = Vec::from_iter(dump.lines().filter(|line| !line.starts_with('\\'))).join("\n");
    let_fill(&world, &unsent).await;
    let lost = world.acme.place(buy("0.2", "64000")).await;
    world.settles().await;

    let mut admin = PgConnection::connect(&url_of("template1")).await.unwrap();
    raw_sql("CREATE DATABASE restored TEMPLATE template0").execute(&mut admin).await.unwrap();
    let mut restored = PgConnection::connect(&url_of("restored")).await.unwrap();
    raw_sql(AssertSqlSafe(dump)).execute(&mut restored).await.unwrap();
    restored.close().await.unwrap();
    recover(&world, &url_of("restored")).await;
    world.database_link().cut();
    for step in ["DROP DATABASE postgres WITH (FORCE)", "ALTER DATABASE restored RENAME TO postgres"] {
        raw_sql(step).execute(&mut admin).await.unwrap();
    }
    world.db = PgPool::connect(&url).await.unwrap();
    world.database_link().heal();

    retry(&lost).await;
    is_in_sync(&world).await;
    world.finish_with_incidents(&[HistoryLost, OrderAdopted]).await;
}
