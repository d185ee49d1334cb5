//! Client ids stay in PostgreSQL, and leave it too when their time is up.

use crate::entries::{columns, rows, spelled, time};
use crate::traces::Collector;
use crate::world::{Submitted, World, buy, until, with};
use domain::State;
use futures_util::StreamExt;
use protocol::client::Listing;
use protocol::operator::Erased;
use protocol::topics::Topic;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::Headers;
use rdkafka::{Message, Offset, TopicPartitionList};
use reqwest::Method;
use serde_json::{Value, json};
use std::time::Duration;

const MARKER: &str = "planted-marker";

fn marked(number: u32) -> Value {
    json!({"intent_id": format!("{MARKER}-{number}")})
}

/// Every key, header and value on every topic.
fn all_of_kafka(world: &World) -> String {
    let mut config = world.kafka.config();
    let consumer: BaseConsumer =
        config.set("group.id", "reader").set("enable.partition.eof", "true").create().unwrap();
    let mut partitions = TopicPartitionList::new();
    for topic in Topic::all(["sandbox"]) {
        let name = format!("{}{topic}", world.kafka.prefix);
        let metadata = consumer.fetch_metadata(Some(&name), Duration::from_secs(30)).unwrap();
        for partition in metadata.topics()[0].partitions() {
            partitions.add_partition_offset(&name, partition.id(), Offset::Beginning).unwrap();
        }
    }
    consumer.assign(&partitions).unwrap();
    let (mut bytes, mut unread) = (Vec::new(), partitions.count());
    while unread > 0 {
        match consumer.poll(Duration::from_secs(60)).expect("Kafka answers") {
            Err(KafkaError::PartitionEOF(_)) => unread -= 1,
            record => {
                let record = record.unwrap();
                let headers =
                    record.headers().into_iter().flat_map(|all| all.iter().map(|header| header.value));
                bytes.extend([record.key(), record.payload()].into_iter().chain(headers).flatten().flatten());
            }
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

async fn database_mentions(world: &World, text: &str) -> bool {
    let arguments = ["--data-only", &world.ledger.plan().database_url];
    world.postgres.as_ref().unwrap().run("pg_dump", &arguments).await.unwrap().contains(text)
}

async fn has_expired(intent: &Submitted) -> bool {
    intent.tenant.get(&intent.id).await.status == 410
}

#[tokio::test]
async fn a_marker_in_client_ids_reaches_no_log_trace_metric_topic_or_venue() {
    let collector = Collector::start().await;
    let world = World::with(|setup| {
        setup.env = collector.env("always_on");
        setup.env.push(("RUST_LOG", "trace".into()));
        setup.venue_proxy = true;
    })
    .await;
    world.venue.link().lose_reply_to(MARKER);
    let acme = &world.acme;

    let order = acme.rest(with(with(buy("1", "60000"), marked(1)), json!({"tag": MARKER}))).await;
    acme.sdk().cancel_all_after("demo", Some(MARKER), 600).await.unwrap();
    let amend = acme.place(with(order.amendment(1, json!({"price": "60001"})), marked(2))).await;
    amend.reaches(State::VenueConfirmedApplied).await;
    acme.submit(with(buy("2", "60000"), marked(1))).await.expect(409);
    acme.submit(with(buy("1", "60000.001"), marked(3))).await.expect(422);
    acme.submit(with(buy("1", "60000"), json!({MARKER: 1, "intent_id": format!("{MARKER} 4")})))
        .await
        .expect(400);
    acme.get(&format!("{MARKER}-5")).await.expect(404);
    acme.abandon(&format!("{MARKER}-5")).await;
    world.operator.post("/v1/search", json!({"id": order.id})).await.expect(200);
    world.venue.inject(|faults| faults.hold_commands = 1).await;
    let replacement = with(with(buy("1", "60000"), marked(6)), json!({"replaces": format!("{MARKER}-3")}));
    acme.place(replacement).await.reaches(State::NotAcceptedFenced).await;
    acme.place(with(json!({"kind": "cancel_all", "account": "demo"}), marked(7))).await;
    order.reaches(State::VenueConfirmedCanceled).await;
    world.settles().await;

    let mut metrics = String::new();
    for replica in world.ledger.replicas() {
        metrics += &replica.metrics().await.unwrap();
        // This flushes its spans.
        replica.terminate().await.unwrap();
    }
    let places = [
        ("logs", world.ledger.replicas().iter().map(|replica| replica.log()).collect(), "UNKNOWN"),
        ("traces", format!("{:?}", collector.spans.lock().unwrap()), &order.reference.to_string()),
        ("metrics", metrics, "ledger_payload_conflicts_total{tenant=\"acme\"} 1"),
        ("Kafka", all_of_kafka(&world), &order.reference.to_string()),
    ];
    assert_eq!(world.venue.link().lost_replies(), 0, "the marker is in a request to the venue");
    for (place, text, sign_of_life) in places {
        assert!(text.contains(sign_of_life), "{place} were not read");
        assert!(!text.contains(MARKER), "the marker is in {place}");
        assert!(!text.contains(&acme.api.secret), "the API key is in {place}");
    }
}

#[tokio::test]
async fn personal_data_expires_once_closed_and_a_replay_then_places_nothing() {
    let world =
        World::with(|setup| setup.file.tenant_lines = r#"retention = { personal_data = "1s" }"#.into()).await;
    let open = world.acme.rest(buy("1", "60000")).await;
    let person = world.acme.for_account(&format!("{MARKER}-account"));
    world.fund(&person, "USD", "40000").await;
    let filled = person.place(with(buy("0.5", "64000"), marked(1))).await;

    until("the filled order has expired", async || has_expired(&filled).await).await;
    let api = &world.acme.api;
    let movements = async || rows(api, "movements", &format!("account={}", person.account)).await;
    until("the account has lost its name", async || movements().await[0]["account"].is_null()).await;

    let by_ref = api.get(&format!("/v1/refs/{}", filled.reference)).await.expect(200).read();
    assert_eq!(
        columns(
            &[by_ref],
            "intent_id account payload/account instrument side payload/quantity average_fill_price"
        ),
        ["- - erased BTC-USD buy 0.5 64000"]
    );
    let trail = world.acme.sdk().trail_of_ref(filled.reference).await.unwrap().trail;
    assert_eq!(Vec::from_iter(trail.iter().map(|item| item.kind.to_string())), ["place", "trade"]);
    assert_eq!(
        columns(&rows(api, "fills", "").await, "ref intent_id account quantity price"),
        [format!("{} - - 0.5 64000", filled.reference)]
    );
    assert_eq!(
        columns(&movements().await, "account kind amount"),
        ["- funding 40000", "- trade 0.5", "- trade -32000"]
    );
    api.get(&format!("/v1/intents/{}/history", filled.id)).await.expect_problem(410, "intent_expired");

    let problem = filled.submit_again().await.expect_problem(410, "intent_expired");
    assert_eq!(problem["state"], "VENUE_CONFIRMED_FILLED");
    assert_eq!(world.venue.arrivals_of(&filled).await.commands, 1);
    assert!(!database_mentions(&world, MARKER).await);
    assert_eq!(
        world.count("SELECT count(*) FROM step WHERE fill_id IS NOT NULL").await,
        1,
        "audit detail stays"
    );
    assert_eq!(open.now().await.intent_id.as_ref(), Some(&open.id), "an older order stays while it is open");

    open.cancel().await;
    until("the canceled order has expired", async || has_expired(&open).await).await;
    world.finish().await;
}

#[tokio::test]
async fn audit_detail_expires_into_an_opening_and_a_stream_from_before_it_is_reset() {
    let world =
        World::with(|setup| setup.file.tenant_lines = r#"retention = { audit_detail = "1s" }"#.into()).await;
    let before: Listing = world.acme.api.get("/v1/intents").await.read();
    let filled = world.acme.place(buy("0.5", "64000")).await;

    until("the order has expired", async || has_expired(&filled).await).await;

    let details =
        "SELECT (SELECT count(*) FROM step) + (SELECT count(*) FROM intent WHERE payload IS NOT NULL)";
    assert_eq!(world.count(details).await, 0);
    let resume =
        world.acme.api.request(Method::GET, "/v1/events").header("last-event-id", before.event_cursor);
    let mut chunks = resume.send().await.unwrap().bytes_stream();
    let mut text = String::new();
    while !text.contains("data:") {
        text += &String::from_utf8_lossy(&chunks.next().await.unwrap().unwrap());
    }
    assert!(text.contains("event: reset"), "{text}");
    world.acme.has("BTC", "100.5", "0").await;
    expired_entries_fold_into_one_opening(&world).await;
    world.finish().await;
}

async fn expired_entries_fold_into_one_opening(world: &World) {
    let api = &world.acme.api;
    let open = world.acme.rest(buy("1", "60000")).await;
    world.venue.fill(&open, "0.25").await;
    open.reaches(State::VenueConfirmedPartial).await;
    let closed = world.acme.place(buy("0.5", "64000")).await;

    until("the later order has expired", async || has_expired(&closed).await).await;

    api.get(&format!("/v1/refs/{}", closed.reference)).await.expect_problem(410, "intent_expired");
    assert_eq!(columns(&rows(api, "fills", "").await, "intent_id quantity"), [format!("{} 0.25", open.id)]);
    let movements = rows(api, "movements", "account=demo").await;
    assert_eq!(
        columns(&movements, "kind asset amount"),
        ["trade BTC 0.25", "trade USD -15000", "opening BTC 101", "opening USD 936000"]
    );
    let balances_at = async |movement: &Value| {
        api.get(&format!("/v1/accounts/demo/balances?at={}", spelled(time(&movement["at"])))).await
    };
    balances_at(&movements[0]).await.expect_problem(410, "movements_expired");
    let since_opening = balances_at(&movements[2]).await.expect(200).read();
    assert_eq!(columns(&[since_opening], "balances/BTC/total balances/USD/total"), ["101.25 921000"]);
    let verified = world.ledger.run(&["verify"]).await.unwrap();
    assert_eq!(verified, "Balances: 4. Positions: 1. Orders: 3. Differences: 0.");
}

#[tokio::test]
async fn erasure_takes_what_is_closed_and_counts_what_it_must_keep() {
    let world = World::start().await;
    let erase = async |what| {
        let done =
            world.operator.post("/v1/tenants/acme/erasures", with(what, json!({"reason": "request 7"})));
        let Erased { erased, kept } = done.await.expect(200).read();
        (erased, kept)
    };
    let person = world.acme.for_account("jane \"doe\"");
    world.fund(&person, "USD", "200000").await;
    let (canceled, open) =
        (person.rest(with(buy("1", "60000"), marked(1))).await, person.rest(buy("1", "60000")).await);
    canceled.cancel().await.reaches(State::VenueConfirmedApplied).await;
    let namesake = world.globex.place(with(buy("0.1", "64000"), marked(2))).await;

    assert_eq!(erase(marked(1)).await, (2, 0), "the order, and the cancel that names it");
    assert!(!database_mentions(&world, &canceled.id).await);
    canceled.submit_again().await.expect_problem(410, "intent_expired");
    assert_eq!(erase(marked(2)).await, (0, 0));
    namesake.reaches(State::VenueConfirmedFilled).await;

    assert_eq!(erase(json!({"account": person.account})).await, (0, 1));
    open.cancel().await.reaches(State::VenueConfirmedApplied).await;
    let console = ["--console-url", &world.operator.url, "--token", &world.operator.secret];
    let command =
        [&["erase", "acme", "--account", &person.account, "--reason", "request 7"], &console[..]].concat();
    assert_eq!(world.ledger.run(&command).await.unwrap(), "Intents erased: 2.");
    assert!(!database_mentions(&world, "jane").await);
    assert_eq!(world.count("SELECT count(*) FROM action WHERE verb = 'erase'").await, 4);
    world.finish().await;
}

#[tokio::test]
async fn a_record_that_was_set_aside_follows_the_clocks() {
    let world = World::with(|setup| setup.file.tenant_lines = "retention.personal_data = '1s'".into()).await;
    for record in [json!({"tenant": "acme", "account": MARKER}), json!({"Account": 4_711_471_147_u64})] {
        world.venue.control.append_to_feed(&record).await.unwrap();
    }
    until("both are set aside", async || world.incidents().await.len() == 2).await;
    assert!(database_mentions(&world, MARKER).await && database_mentions(&world, "4711471147").await);

    for incident in world.incidents().await {
        let path = format!("/v1/incidents/{}/resolve", incident.id);
        world.operator.post(&path, json!({"reason": "Reported."})).await.expect(200);
    }

    for name in [MARKER, "4711471147"] {
        until("the name is gone", async || !database_mentions(&world, name).await).await;
    }
    let tenant_lines = "retention.audit_detail = '1s'".into();
    world.apply(&crate::world::TenantFile { tenant_lines, ..Default::default() }).await;
    until("the evidence is gone", async || world.incidents().await.iter().all(|it| it.evidence.is_none()))
        .await;
}
