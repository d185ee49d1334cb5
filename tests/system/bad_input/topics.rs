//! Garbage on each topic. Kafka delivers it again after a crash, so it must stop nobody (invariant 8).

use super::memory::capped_world;
use super::{an_order_fills, deeply_nested, finish_alive};
use crate::world::{Submitted, World, buy, until, with};
use domain::State;
use protocol::faults::Silence;
use protocol::topics::{Topic, TopicKey, TopicKeys};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::util::Timeout;
use rig::{Postgres, Service};
use serde_json::{Value, json};
use store::Store;

const NO_SUCH_REF: &str = "0123456789abcdef0123456789abcdef";

type Headers<'a> = &'a [(&'a str, Option<&'a [u8]>)];

/// Writes any bytes to the topics, under a key of its choice.
struct Stranger {
    producer: FutureProducer,
    prefix: String,
    key: TopicKey,
}

impl Stranger {
    /// With the ledger's own key, as a replica with a bug would.
    async fn to(world: &World) -> Self {
        Self::with_key_of(world, &world.store()).await
    }

    async fn with_key_of(world: &World, store: &Store) -> Self {
        store.refresh().await.unwrap();
        let (producer, prefix) = (world.kafka.config().create().unwrap(), world.kafka.prefix.clone());
        Self { producer, prefix, key: store.current().unwrap() }
    }

    async fn write(&self, topic: &Topic, headers: Headers<'_>, value: Option<&[u8]>) {
        let name = format!("{}{topic}", self.prefix);
        let headers =
            headers.iter().fold(OwnedHeaders::new(), |all, &(key, value)| all.insert(Header { key, value }));
        let headers = bus::with_mac(&self.key, &name, b"\xff", headers, value.unwrap_or_default());
        let record = FutureRecord { payload: value, ..FutureRecord::to(&name).key(b"\xff").headers(headers) };
        self.producer.send(record, Timeout::Never).await.map_err(|(error, _)| error).unwrap();
    }

    async fn say(&self, topic: &Topic, epoch: u32, messages: impl ToString) {
        let (epoch, value) = (epoch.to_string(), messages.to_string());
        self.write(topic, &[("claim_epoch", Some(epoch.as_bytes()))], Some(value.as_bytes())).await;
    }
}

async fn key_of(world: &World, intent: &Submitted) -> Value {
    json!({"tenant_id": world.count("SELECT id::bigint FROM tenant WHERE name = 'acme'").await, "ref": intent.reference})
}

async fn journal_id(world: &World) -> String {
    sqlx::query_scalar("SELECT journal_ids[journal] FROM venue").fetch_one(&world.db).await.unwrap()
}

/// Messages that fit the topic's schema, about this intent and venue.
fn messages(topic: &Topic, intent: &Value, venue: &str, journal_id: &str) -> Value {
    let source = json!({"venue": venue, "journal_id": journal_id});
    let answer = |call, outcome| json!({"answer": with(source.clone(), json!({"intent": intent, "call": call, "outcome": outcome}))});
    let nowhere = json!({"after": u64::MAX, "skip": u32::MAX});
    match topic {
        Topic::Intents => json!([{"intent": intent, "venue": venue, "lane": u32::MAX}]),
        Topic::Commands(_) => json!([intent]),
        Topic::Probes(_) => json!([{"intent": intent, "fence": false}, {"intent": intent, "fence": true}]),
        Topic::Reports => json!([
            answer("command", "accepted"),
            answer("query", "not_found"),
            answer("fence", "fenced"),
            {"no_answer": {"intent": intent, "call": "command", "why": venue}},
            {"feed": with(source.clone(), json!({"from": nowhere, "to": nowhere, "records": []}))},
        ]),
        Topic::Events => json!([{
            "tenant": venue, "ref": intent["ref"], "received_at": "2020-01-01T00:00:00Z",
            "revision": u32::MAX, "state": "VENUE_CONFIRMED_FILLED",
        }]),
    }
}

#[tokio::test]
async fn unreadable_records_are_counted_and_dropped() {
    let world = capped_world(|_| {}).await;
    // From here on intake is listening to `events`, where it reads only what is new.
    an_order_fills(&world.acme).await;
    let (stranger, nested) = (Stranger::to(&world).await, deeply_nested());
    let (huge, many) = (vec![b'9'; 900_000], format!("[{}0]", "0,".repeat(10_000)));
    let values: [&[u8]; 8] =
        [b"", b"null", b"\xff\0<html>", b"[{\"intent\":", b"{}", b"[{}]", nested.as_bytes(), &huge];
    let epochs: [Option<&[u8]>; 5] = [None, Some(b"-1"), Some(b"4294967296"), Some(b"\xff"), Some(&huge)];

    for topic in Topic::all(["sandbox"]) {
        stranger.write(&topic, &[], None).await;
        for value in values {
            stranger.write(&topic, &[], Some(value)).await;
        }
        for epoch in epochs {
            stranger.write(&topic, &[("claim_epoch", epoch)], Some(b"[]")).await;
        }
        stranger.write(&topic, &[], Some(many.as_bytes())).await;

        let dropped = 1 + values.len() + epochs.len() + 10_001;
        world.counts(dropped as u32, "ledger_bus_dropped_total", &[("topic", &topic.to_string())]).await;
        an_order_fills(&world.acme).await;
    }
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn messages_about_what_does_not_exist_change_nothing() {
    let world = capped_world(|_| {}).await;
    let order = world.acme.rest(buy("1", "60000")).await;
    let (stranger, journal_id, before) =
        (Stranger::to(&world).await, journal_id(&world).await, order.now().await);
    let known = key_of(&world, &order).await;
    let no_tenant = with(known.clone(), json!({"tenant_id": i32::MIN}));
    let no_intent = with(known.clone(), json!({"ref": NO_SUCH_REF}));

    for topic in Topic::all(["sandbox"]) {
        for (intent, venue, journal_id) in [
            (&no_tenant, "sandbox", journal_id.as_str()),
            (&no_intent, "sandbox", &journal_id),
            (&known, "nowhere\0", &journal_id),
            (&known, "sandbox", "no journal\0"),
        ] {
            for epoch in [0, 1, u32::MAX] {
                stranger.say(&topic, epoch, messages(&topic, intent, venue, journal_id)).await;
            }
        }
    }

    // It follows all of that through the topics.
    an_order_fills(&world.globex).await;
    assert_eq!(world.metric("ledger_bus_dropped_total", &[]).await, 0.0, "each message fits its schema");
    assert_eq!(json!(order.now().await), json!(before));
    assert_eq!(world.count("SELECT count(*) FROM intent").await, 2);
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn a_message_is_read_whatever_surrounds_it() {
    let world = World::with(|setup| setup.file.answer_timeout = "1h").await;
    an_order_fills(&world.acme).await;
    // Without the relay and with the venue silent, only the stranger's messages can move this order.
    world.stop(Service::Relay).await;
    world.venue.inject(|faults| faults.silence = Silence::Hang).await;
    world.venue.accept_then_go_silent().await;
    world.stop(Service::Reconciler).await;
    let order = world.acme.place(with(buy("1", "60000"), json!({"not_after": "2100-01-01T00:00:00Z"}))).await;
    let (stranger, key) = (Stranger::to(&world).await, key_of(&world, &order).await);

    let among_garbage = async |topic: Topic, epoch: &str, message: Value| {
        let huge = vec![b'a'; 200_000];
        let headers: Headers = &[
            ("claim_epoch", Some(epoch.as_bytes())),
            ("index", Some(b"0")),
            ("traceparent", Some(b"00-\0\xff")),
            ("tenant", Some(&huge)),
            ("ref", Some(NO_SUCH_REF.as_bytes())),
            ("index", None),
            ("", Some(&huge)),
        ];
        let value = format!("[7, {}, {message}, null, {{}}]", deeply_nested());
        stranger.write(&topic, headers, Some(value.as_bytes())).await;
    };
    among_garbage(Topic::Intents, "0", json!({"intent": key, "venue": "sandbox", "lane": 0})).await;
    order.reaches(State::Dispatching).await;
    among_garbage(Topic::Commands("sandbox".into()), "1", key.clone()).await;
    world.venue.receives(&order).await;
    // A probe is dropped while the link is down, as it is after one slow check.
    until("it is queried", async || {
        among_garbage(Topic::Probes("sandbox".into()), "1", json!({"intent": key, "fence": false})).await;
        world.venue.arrivals_of(&order).await.queries > 0
    })
    .await;
    // PostgreSQL cannot store a NUL.
    let doubt = json!({"no_answer": {"intent": key, "call": "command", "why": "a\0b"}});
    among_garbage(Topic::Reports, "1", doubt).await;
    world.ledger.replica(Service::Reconciler, 0).start().await.unwrap();
    order.reaches(State::Unknown).await;

    world.ledger.start().await.unwrap();
    world.venue.speak_again().await;
    order.reaches(State::VenueConfirmedLive).await;
    an_order_fills(&world.globex).await;
    finish_alive(world, &[]).await;
}

#[tokio::test]
async fn a_restored_copy_on_the_same_topics_cannot_fence_credit_or_answer() {
    let world = World::start().await;
    an_order_fills(&world.globex).await;
    world.venue.hold_next_command().await;
    let order = world.acme.place(buy("1", "60000")).await;
    let receipt = order.reaches(State::Unknown).await.intake_receipt;
    let copy_dir = world.dir.path().join("staging");
    world.postgres.as_ref().unwrap().backup_to(&copy_dir).await.unwrap();
    let copy = Postgres::start(&copy_dir).await.unwrap();
    let staging =
        Stranger::with_key_of(&world, &Store::new(&store::Settings { database_url: copy.url() }).unwrap())
            .await;

    let (key, journal_id) = (key_of(&world, &order).await, journal_id(&world).await);
    let sale = json!({"tenant": "acme", "ref": NO_SUCH_REF, "account": "demo", "instrument": "BTC-USD", "version": 1,
                      "status": "filled", "side": "sell", "filled_quantity": "1", "filled_notional": "64000"});
    let page = json!({"venue": "sandbox", "journal_id": journal_id, "records": [sale],
                      "from": {"after": 0, "skip": 0}, "to": {"after": 99, "skip": 0}});
    let event = json!({"tenant": "acme", "ref": order.reference, "received_at": receipt.received_at, "revision": 99,
                       "state": "VENUE_CONFIRMED_FILLED"});
    staging.say(&Topic::Reports, 1, messages(&Topic::Reports, &key, "sandbox", &journal_id)).await;
    staging.say(&Topic::Reports, 1, json!([{"feed": page}])).await;
    staging.say(&Topic::Events, 1, json!([event])).await;

    world.counts(2, "ledger_bus_dropped_total", &[("topic", "reports")]).await;
    world.counts(1, "ledger_bus_dropped_total", &[("topic", "events")]).await;
    assert_eq!(order.now().await.state, State::Unknown);
    world.acme.has("USD", "1000000", "60000").await;
    assert!(world.count("SELECT after FROM feed").await < 99);
    world.venue.speak_again().await;
    world.finish().await;
}
