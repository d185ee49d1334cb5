//! Messages that streams, the outbox and Kafka skip, repeat or hold up (invariant 8).

use crate::world::{World, buy, new_id, patient, until, with};
use client::{Event, Events, Intent};
use domain::State;
use protocol::topics::Topic;
use rig::{Proxy, Service};
use serde_json::json;
use sqlx::ConnectOptions;
use sqlx::postgres::PgConnectOptions;
use std::time::Duration;

async fn next_where(events: &mut Events, is_wanted: impl Fn(&Intent) -> bool) -> Intent {
    loop {
        let event = tokio::time::timeout(Duration::from_secs(60), events.next()).await;
        match event.expect("the event never came").unwrap() {
            Event::Intent(intent) if is_wanted(&intent) => return *intent,
            Event::Intent(_) => {}
            Event::Reset => panic!("the stream was reset"),
        }
    }
}

#[tokio::test]
async fn a_resumed_stream_has_every_fill_in_order() {
    let world = World::start().await;
    let next_fill = async |events: &mut Events| {
        next_where(events, |intent| intent.fill.is_some()).await.fill.unwrap().quantity.to_string()
    };
    let mut events = world.acme.sdk().events(Some("demo"), None).await.unwrap();
    let order = world.acme.rest(buy("1.5", "60000")).await;
    world.venue.fill(&order, "0.1").await;
    assert_eq!(next_fill(&mut events).await, "0.1");
    let cursor = events.cursor().unwrap().to_owned();
    drop(events);

    for quantity in ["0.2", "0.3", "0.4"] {
        world.venue.fill(&order, quantity).await;
    }
    order.reaches_version(5).await;
    world.ledger.replica(Service::Intake, 0).restart().await.unwrap();
    let mut events = world.acme.sdk().events(Some("demo"), Some(&cursor)).await.unwrap();
    world.venue.fill(&order, "0.5").await;

    for quantity in ["0.2", "0.3", "0.4", "0.5"] {
        assert_eq!(next_fill(&mut events).await, quantity);
    }
    world.finish().await;
}

#[tokio::test]
async fn a_rewound_commands_topic_sends_nothing_again() {
    let world = World::start().await;
    for _ in 0..3 {
        world.acme.rest(buy("1", "60000")).await;
    }

    world.stop(Service::VenueAdapter).await;
    world.kafka.rewind("venue-adapter", &Topic::Commands("sandbox".into())).await;
    world.ledger.start().await.unwrap();

    world.counts(3, "ledger_commands_dropped_total", &[]).await;
    assert_eq!(world.venue.control.orders().await.unwrap().len(), 3);
    world.finish().await;
}

#[tokio::test]
async fn an_adapter_killed_between_permit_and_send_leaves_a_fenced_order() {
    let world = World::start().await;
    let mut permit = world.hold_permit().await;
    let order = world.acme.place(buy("1", "60000")).await;

    permit.is_reached().await;
    world.kill(Service::VenueAdapter);
    permit.let_through().await;
    world.ledger.start().await.unwrap();

    order.reaches(State::NotAcceptedFenced).await;
    world.counts(1, "ledger_commands_dropped_total", &[]).await;
    assert_eq!(world.venue.arrivals_of(&order).await.commands, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_late_commit_is_dispatched_and_streamed() {
    let world = World::with(|setup| setup.replicas = 2).await;
    let other = world.acme.for_account("other").via(&world.ledger.replica(Service::Intake, 1).url());
    world.fund(&other, "USD", "100").await;
    other.rest(buy("1", "1")).await;
    let id = new_id();
    let mut commit = world.hold_receipt_of(&id).await;
    let mut events = other.sdk().events(None, None).await.unwrap();

    let (late, ()) =
        tokio::join!(world.acme.place(with(buy("1", "60000"), json!({"intent_id": id}))), async {
            commit.is_reached().await;
            let prompt = other.rest(buy("1", "1")).await;
            next_where(&mut events, |intent| intent.reference == prompt.reference && intent.state.is_open())
                .await;
            commit.let_through().await;
        });

    let mut resumed = other.sdk().events(None, events.cursor()).await.unwrap();
    next_where(&mut resumed, |intent| intent.reference == late.reference && intent.state.is_open()).await;
    until("the outbox is empty", async || world.count("SELECT count(*) FROM outbox").await == 0).await;
    world.finish().await;
}

#[tokio::test]
async fn a_claim_that_a_crash_may_lose_is_repeated_and_its_order_is_sent_once() {
    let mut world = World::start().await;
    // Any other service's commit would flush the claim, and so would PostgreSQL itself after a moment.
    for statement in ["ALTER SYSTEM SET wal_writer_delay = '10s'", "SELECT pg_reload_conf()"] {
        sqlx::raw_sql(statement).execute(&world.db).await.unwrap();
    }
    world.stop(Service::Dispatcher).await;
    let order = world.acme.place(patient(buy("1", "60000"))).await;
    until("it is announced", async || world.count("SELECT count(*) FROM outbox").await == 0).await;
    for service in [Service::Relay, Service::VenueAdapter, Service::Reconciler, Service::Console] {
        world.stop(service).await;
    }
    world.ledger.replica(Service::Dispatcher, 0).start().await.unwrap();
    order.reaches(State::Dispatching).await;

    world.crash_postgres().await;
    world.start_postgres().await;
    world.ledger.start().await.unwrap();

    order.reaches(State::VenueConfirmedLive).await;
    assert_eq!(world.venue.arrivals_of(&order).await.commands, 1);
    world.finish().await;
}

#[tokio::test]
async fn monitoring_does_not_show_the_channel_whose_notifications_the_relay_publishes() {
    let world = World::start().await;
    let listeners =
        "SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%LISTEN%' AND pid <> pg_backend_pid()";
    until("the relay listens", async || world.count(listeners).await == 1).await;
    world.acme.rest(buy("1", "60000")).await;

    let naming_it =
        "SELECT count(*) FROM pg_stat_activity, ledger_state WHERE strpos(query, outbox_channel) > 0";
    assert_eq!(world.count(naming_it).await, 0);
    world.finish().await;
}

#[tokio::test]
async fn a_role_that_can_only_read_cannot_publish_through_a_notification() {
    let world = World::start().await;
    let reader = "CREATE ROLE reader LOGIN PASSWORD 'reader' IN ROLE pg_read_all_data";
    sqlx::raw_sql(reader).execute(&world.db).await.unwrap();
    let as_reader = (*world.db.connect_options()).clone().username("reader").password("reader");
    let notify = async |options: &PgConnectOptions, entry: &str| {
        let mut db = options.connect().await.unwrap();
        let notify = sqlx::query("SELECT pg_notify(outbox_channel, $1) FROM ledger_state");
        notify.bind(entry).execute(&mut db).await.unwrap();
        db
    };
    world.stop(Service::Relay).await;
    let mut listener = world.store().listen_to_outbox().await.unwrap();

    let _sessions =
        (notify(&as_reader, "1 reports []").await, notify(&world.db.connect_options(), "2 intents []").await);

    assert!(listener.next().await.unwrap().is_none());
    assert_eq!(listener.next().await.unwrap().unwrap().id, 2);
}

#[tokio::test]
async fn a_frozen_consumer_rebuilds_itself_and_the_cancel_goes_out() {
    let world = World::start().await;
    let proxy = Proxy::before_kafka(&world.kafka.broker).await.unwrap();
    let adapter = world.ledger.replica(Service::VenueAdapter, 0);
    adapter.terminate().await.unwrap();
    adapter.set_env("INTENT_LEDGER_KAFKA", &proxy.address().to_string());
    adapter.start().await.unwrap();
    let order = world.acme.rest(buy("1", "60000")).await;

    proxy.freeze_fetches();
    order.cancel().await.reaches(State::VenueConfirmedApplied).await;

    assert!(world.metric("ledger_consumer_rebuilds_total", &[("topic", "commands.sandbox")]).await >= 1.0);
    world.finish().await;
}

#[tokio::test]
async fn a_command_repeated_while_its_call_is_under_way_is_dropped() {
    let world = World::with(|setup| setup.file.answer_timeout = "60s").await;
    world
        .venue
        .inject(|faults| (faults.hold_commands, faults.silence) = (1, protocol::faults::Silence::Hang))
        .await;
    let order = world.acme.place(buy("1", "60000")).await;
    world.venue.receives(&order).await;
    let dropped = async || world.metric("ledger_commands_dropped_total", &[]).await;
    let (dropped_before, epoch) = (dropped().await, order.history().await.last().unwrap().claim_epoch);

    world.command_again(&order, epoch).await;

    let arrivals = async || world.venue.arrivals_of(&order).await.commands;
    until("the adapter has had it", async || dropped().await > dropped_before || arrivals().await > 1).await;
    assert_eq!((arrivals().await, order.now().await.state), (1, State::Dispatching));
    world.venue.release().await;
    world.venue.speak_again().await;
    world.finish().await;
}
