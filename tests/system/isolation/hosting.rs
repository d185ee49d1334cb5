//! PostgreSQL and Kafka as people run them.

use crate::world::{Api, Tenant, TenantFile, World, buy, until, with};
use domain::State;
use protocol::topics::Topic;
use rdkafka::admin::{AdminClient, AdminOptions, AlterConfig, ResourceSpecifier};
use rig::{Ledger, LedgerPlan, Port, Process, Service};
use serde_json::json;
use sqlx::{AssertSqlSafe, raw_sql};
use std::process::Command;

const STAGES: [Service; 5] =
    [Service::Intake, Service::Relay, Service::Dispatcher, Service::VenueAdapter, Service::Reconciler];

async fn readiness_becomes(world: &World, services: &[Service], status: u16) {
    for service in services {
        let probe = Api::new(&world.ledger.replica(*service, 0).ops_url(), "none");
        until(&format!("{service:?} answers {status}"), async || probe.get("/readyz").await.status == status)
            .await;
    }
}

/// Every setting that is not needed to connect is at its default, so the pool has 20 connections in session mode.
async fn start_pgbouncer(world: &World) -> ((Process, Port), String) {
    let mut url: reqwest::Url = world.postgres.as_ref().unwrap().url().parse().unwrap();
    let (port, path) = (Port::reserve().unwrap(), world.dir.path().join("pgbouncer.ini"));
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={} user={} password={}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\nauth_type = any\n",
        url.port().unwrap(),
        url.username(),
        url.password().unwrap(),
        port.address().port(),
    );
    std::fs::write(&path, settings).unwrap();
    let mut command = Command::new("pgbouncer");
    // It refuses to run as root.
    command.args(nix::unistd::geteuid().is_root().then_some("--user=nobody")).arg(path);
    let process = Process::new(command, world.dir.path().join("pgbouncer.log")).unwrap();
    process.spawn().expect("PgBouncer is installed");
    url.set_port(Some(port.address().port())).unwrap();
    ((process, port), url.into())
}

#[tokio::test]
async fn twenty_five_venues_trade_behind_pgbouncer_with_its_defaults() {
    let world = World::start().await;
    let (_pgbouncer, url) = start_pgbouncer(&world).await;
    let (mut appendix, mut venues) =
        ("[tenants.wide]\nsandbox = true\nenforce_funds = false\n".to_owned(), Vec::new());
    for number in 0..25 {
        let dir = world.dir.path().join(format!("venue-{number}"));
        venues.push(rig::ReferenceVenue::launch(crate::world::BINARY.as_ref(), &dir, &[]).await.unwrap());
        appendix += &format!(
            "[venues.v{number}]\nurl = '{}'\n[tenants.wide.markets.A{number}-USD]\nvenue = 'v{number}'\ntick = 1\nlot = 1\n",
            venues[number].url()
        );
    }
    for replica in world.ledger.replicas() {
        replica.terminate().await.unwrap();
        replica.set_env("INTENT_LEDGER_DATABASE_URL", &url);
    }
    world.apply(&TenantFile { appendix, ..TenantFile::default() }).await;
    world.ledger.start().await.unwrap();

    let key = world.ledger.run(&["tenant", "key", "create", "wide", "--database-url", &url]).await.unwrap();
    let wide = Tenant::new("wide", Api::new(&world.acme.api.url, &key));
    let mut orders = Vec::new();
    for number in 0..venues.len() {
        let fields =
            json!({"instrument": format!("A{number}-USD"), "not_after": crate::world::seconds_from_now(300)});
        orders.push(wide.place(with(buy("1", "1"), fields)).await);
    }
    futures_util::future::join_all(orders.iter().map(|order| order.reaches(State::VenueConfirmedLive))).await;
    world.ledger.run(&["tenant", "list", "--database-url", &url]).await.unwrap();
}

#[tokio::test]
async fn topics_work_with_every_compression_of_the_broker() {
    let world = World::start().await;
    world.acme.rest(buy("1", "60000")).await;
    let admin: AdminClient<_> = world.kafka.config().create().unwrap();
    let names =
        Vec::from_iter(Topic::all(["sandbox"]).iter().map(|topic| format!("{}{topic}", world.kafka.prefix)));

    for codec in ["zstd", "lz4", "snappy", "gzip"] {
        let compress = |name| AlterConfig::new(ResourceSpecifier::Topic(name)).set("compression.type", codec);
        let changes = Vec::from_iter(names.iter().map(String::as_str).map(compress));
        for outcome in admin.alter_configs(&changes, &AdminOptions::new()).await.unwrap() {
            outcome.unwrap();
        }
        // The broker applies the change a moment after it has confirmed it.
        for _ in 0..3 {
            world.acme.rest(buy("1", "60000")).await;
        }
    }
    world.finish().await;
}

#[tokio::test]
async fn no_stage_is_ready_while_the_database_is_read_only_or_its_disk_is_full() {
    let world = World::start().await;
    let run = async |sql: String| raw_sql(AssertSqlSafe(sql)).execute(&world.db).await.unwrap();
    let set_read_only = async |setting: &str| {
        run(format!("ALTER SYSTEM SET default_transaction_read_only = {setting}")).await;
        run("SELECT pg_reload_conf()".into()).await;
    };

    set_read_only("on").await;
    readiness_becomes(&world, &STAGES, 503).await;
    world.acme.submit(buy("1", "60000")).await.expect(503);
    readiness_becomes(&world, &[Service::Console], 200).await;
    world.counts(1, "ledger_database_failures_total", &[]).await;
    set_read_only("off").await;
    readiness_becomes(&world, &STAGES, 200).await;

    let no_space = "BEGIN READ WRITE;
        CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER no_space BEFORE INSERT ON intent EXECUTE FUNCTION no_space(); COMMIT";
    run(no_space.into()).await;
    world.acme.submit(buy("1", "60000")).await.expect(503);
    readiness_becomes(&world, &[Service::Intake], 503).await;
    run("DROP TRIGGER no_space ON intent".into()).await;
    readiness_becomes(&world, &STAGES, 200).await;
    world.acme.rest(buy("1", "60000")).await;
    world.finish().await;
}

#[tokio::test]
async fn without_kafka_only_intake_and_the_console_are_ready() {
    let world = World::with(|setup| setup.kafka_proxy = true).await;

    world.kafka_link().cut();
    readiness_becomes(&world, &STAGES[1..], 503).await;
    readiness_becomes(&world, &[Service::Intake, Service::Console], 200).await;

    world.kafka_link().heal();
    readiness_becomes(&world, &STAGES, 200).await;
}

#[tokio::test]
async fn an_outbox_entry_that_appears_behind_the_relays_cursor_is_published() {
    let world = World::start().await;
    world.acme.rest(buy("1", "60000")).await;

    let early = "INSERT INTO outbox (id, topic, body) OVERRIDING SYSTEM VALUE VALUES (1, 'intents', '[]')";
    until("the outbox is empty", async || world.count("SELECT count(*) FROM outbox").await == 0).await;
    raw_sql(early).execute(&world.db).await.unwrap();

    until("it is published", async || world.count("SELECT count(*) FROM outbox").await == 0).await;
    world.finish().await;
}

#[tokio::test]
async fn a_role_that_only_owns_its_database_runs_the_whole_ledger() {
    let world = World::start().await;
    world.ledger.replicas().iter().for_each(|replica| replica.kill());
    for statement in ["CREATE ROLE plain LOGIN PASSWORD 'plain'", "CREATE DATABASE plain OWNER plain"] {
        raw_sql(statement).execute(&world.db).await.unwrap();
    }
    let plan = LedgerPlan {
        dir: world.dir.path().join("plain"),
        database_url: format!(
            "postgres://plain:plain@127.0.0.1:{}/plain",
            world.postgres.as_ref().unwrap().port()
        ),
        topic_prefix: format!("{}plain.", world.kafka.prefix),
        tenant_file: TenantFile { enforce_funds: false, ..TenantFile::default() }
            .text(&world.venue.url_for_ledger()),
        ..world.ledger.plan().clone()
    };
    let ledger = Ledger::prepare(plan).await.unwrap();
    ledger.start().await.unwrap();

    let key = ledger.create_key("acme").await.unwrap();
    let acme = Tenant::new("acme", Api::new(&ledger.replica(Service::Intake, 0).url(), &key));
    acme.place(buy("1", "64000")).await.reaches(State::VenueConfirmedFilled).await;
    assert!(ledger.replica(Service::Console, 0).metrics().await.unwrap().contains("ledger_recovering 0"));
    ledger.run(&["recover"]).await.unwrap();
    ledger.run(&["venue", "retire", "sandbox"]).await.unwrap();
}
