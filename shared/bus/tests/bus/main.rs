//! The bus, on the real broker that `TEST_KAFKA` names.

use intent_ledger_bus::{Bus, Consumer, Producer, Settings, with_mac};
use protocol::topics::{Envelope, KeyRefresh, Topic, TopicKey, TopicKeys, Trace};
use rdkafka::ClientConfig;
use rdkafka::admin::{AdminClient, AdminOptions};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rig::Proxy;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Duration;
use tokio::time::timeout;

const TOPIC: Topic = Topic::Intents;
const TIMEOUT: Duration = Duration::from_secs(60);

const KEY: Fixed = Fixed(7);

struct Fixed(u8);

impl TopicKeys for Fixed {
    fn current(&self) -> Option<TopicKey> {
        Some(TopicKey([self.0; 32]))
    }

    fn refresh(&self) -> KeyRefresh<'_> {
        Box::pin(async { Ok(()) })
    }
}

fn broker() -> String {
    std::env::var("TEST_KAFKA").expect("TEST_KAFKA names a broker; scripts/test starts one")
}

fn raw_config() -> ClientConfig {
    // As `Bus` does, in case this client is the first.
    openssl_sys::init();
    ClientConfig::from_iter([("bootstrap.servers".to_owned(), broker())])
}

/// A bus with a topic of its own, and that topic's full name.
async fn bus_at(brokers: &str) -> (Bus, String) {
    let topic_prefix = format!("bus-{:x}.", rand::random::<u64>());
    let name = format!("{topic_prefix}{TOPIC}");
    let bus = Bus::new(Settings { topic_prefix, partitions: 2, ..Settings::new(brokers) }).unwrap();
    timeout(TIMEOUT, runtime::retry("create the topic", || bus.ensure_topics(&[TOPIC]))).await.unwrap();
    (bus, name)
}

fn on_lane<T>(lane: u32, message: T) -> Envelope<T> {
    Envelope { lane, claim_epoch: None, trace: None, message }
}

async fn send<T: Serialize>(producer: &Producer, batch: &[Envelope<T>]) {
    let attempt = || async {
        producer.ready(&TOPIC).await;
        producer.send(&TOPIC, batch).await
    };
    timeout(TIMEOUT, runtime::retry("send", attempt)).await.expect("the send never succeeded");
}

async fn send_each(producer: &Producer, numbers: Range<u32>) {
    for number in numbers {
        send(producer, &[on_lane(0, number)]).await;
    }
}

async fn receive<T: DeserializeOwned>(consumer: &mut Consumer<T>, count: usize) -> Vec<Envelope<T>> {
    let mut received = Vec::new();
    while received.len() < count {
        received.extend(timeout(TIMEOUT, consumer.next_batch(100)).await.expect("a message never came"));
    }
    received
}

async fn expect(consumer: &mut Consumer<u32>, numbers: Range<u32>) {
    let received = receive(consumer, numbers.len()).await;
    assert_eq!(Vec::from_iter(received.iter().map(|envelope| envelope.message)), Vec::from_iter(numbers));
}

/// Skips what is delivered again.
async fn read_up_to(consumer: &mut Consumer<u32>, number: u32) {
    while !receive(consumer, 1).await.iter().any(|envelope| envelope.message == number) {}
}

#[tokio::test]
async fn messages_keep_their_headers_and_the_order_of_their_lane() {
    let mock = rig::MockKafka::start().await.unwrap();
    mock.create_topics([TOPIC]).await.unwrap();
    for bus in [bus_at(&broker()).await.0, Bus::new(Settings::new(&mock.address())).unwrap().without_groups()]
    {
        let traceparent = format!("00-{:032x}-{:016x}-01", 1, 2);
        let trace = Trace { traceparent, tenant: "acme".into(), reference: "ab".repeat(16).parse().unwrap() };
        let envelope = |number: u32| Envelope {
            claim_epoch: Some(number / 300).filter(|epoch| *epoch > 0),
            trace: number.is_multiple_of(97).then(|| trace.clone()),
            ..on_lane(number % 6, number)
        };
        send(&bus.producer(KEY), &Vec::from_iter((0..2000).map(envelope))).await;

        let received = receive::<u32>(&mut bus.consumer(TOPIC, "readers", KEY), 2000).await;
        for got in &received {
            let sent = envelope(got.message);
            assert_eq!((got.claim_epoch, &got.trace), (sent.claim_epoch, &sent.trace));
        }
        for lane in 0..6 {
            let numbers =
                received.iter().map(|envelope| envelope.message).filter(|number| number % 6 == lane);
            assert!(numbers.eq((lane..2000).step_by(6)), "lane {lane} is out of order");
        }
    }
}

#[tokio::test]
async fn a_group_resumes_after_what_was_done() {
    let (bus, _) = bus_at(&broker()).await;
    let (producer, mut first) = (bus.producer(KEY), bus.consumer(TOPIC, "readers", KEY));
    send_each(&producer, 0..3).await;
    expect(&mut first, 0..3).await;
    first.done();
    send_each(&producer, 3..5).await;
    expect(&mut first, 3..5).await;
    first.close().await;

    expect(&mut bus.consumer(TOPIC, "readers", KEY), 3..5).await;
}

#[tokio::test]
async fn garbage_does_not_spoil_its_neighbours() {
    let (bus, name) = bus_at(&broker()).await;
    let stranger: FutureProducer = raw_config().create().unwrap();
    for value in [&b"[0]"[..], b"\xff\x00", b"", b"{}", br#"[1,"two",null,2]"#] {
        let headers = with_mac(&KEY.current().unwrap(), &name, b"x", OwnedHeaders::new(), value);
        let record = FutureRecord::to(&name).partition(0).key("x").headers(headers).payload(value);
        stranger.send(record, TIMEOUT).await.unwrap();
    }
    expect(&mut bus.consumer(TOPIC, "readers", KEY), 0..3).await;
}

#[tokio::test]
async fn only_a_record_with_the_right_mac_is_read() {
    let (bus, name) = bus_at(&broker()).await;
    let (stranger, key): (FutureProducer, _) = (raw_config().create().unwrap(), KEY.current().unwrap());
    let signed = |topic, value| with_mac(&key, topic, b"0", OwnedHeaders::new(), value);
    let forged = [
        OwnedHeaders::new(),
        signed("another topic", b"[9]"),
        signed(&name, b"[8]"),
        signed(&name, b"[9]").insert(Header { key: "claim_epoch", value: Some("2") }),
    ];
    send_each(&bus.producer(KEY), 0..1).await;
    for headers in forged {
        let record = FutureRecord::to(&name).partition(0).key("0").headers(headers).payload("[9]");
        stranger.send(record, TIMEOUT).await.unwrap();
    }
    send_each(&bus.producer(Fixed(8)), 50..90).await;
    send_each(&bus.producer(KEY), 1..3).await;

    expect(&mut bus.consumer(TOPIC, "readers", KEY), 0..3).await;
}

#[tokio::test]
async fn a_reader_with_an_outdated_key_fetches_the_new_one_and_loses_nothing() {
    struct Outdated(AtomicU8);
    impl TopicKeys for Outdated {
        fn current(&self) -> Option<TopicKey> {
            Fixed(self.0.load(Relaxed)).current()
        }

        fn refresh(&self) -> KeyRefresh<'_> {
            self.0.store(KEY.0, Relaxed);
            Box::pin(async { Ok(()) })
        }
    }
    let (bus, _) = bus_at(&broker()).await;
    send_each(&bus.producer(KEY), 0..40).await;

    expect(&mut bus.consumer(TOPIC, "readers", Outdated(0.into())), 0..40).await;
}

#[tokio::test]
async fn only_a_message_too_large_for_kafka_is_dropped() {
    let (bus, _) = bus_at(&broker()).await;
    let batch = [1, 900_000, 2_000_000, 900_000, 2].map(|length| on_lane(0, "x".repeat(length)));
    send(&bus.producer(KEY), &batch).await;

    let received = receive::<String>(&mut bus.consumer(TOPIC, "readers", KEY), 4).await;
    assert_eq!(Vec::from_iter(received.iter().map(|got| got.message.len())), [1, 900_000, 900_000, 2]);
}

#[tokio::test]
async fn clients_outlive_a_wiped_topic() {
    let (bus, name) = bus_at(&broker()).await;
    let (producer, mut member, mut listener) =
        (bus.producer(KEY), bus.consumer(TOPIC, "readers", KEY), bus.listener(TOPIC, KEY));
    // A listener starts at the end, wherever that is when it has connected.
    while timeout(Duration::from_millis(100), listener.next_batch(100)).await.is_err() {
        send_each(&producer, 0..1).await;
    }
    send_each(&producer, 1..50).await;
    read_up_to(&mut listener, 49).await;
    read_up_to(&mut member, 49).await;
    member.done();

    let admin: AdminClient<_> = raw_config().create().unwrap();
    admin.delete_topics(&[&name], &AdminOptions::new()).await.unwrap().remove(0).unwrap();

    // A send that races the deletion may be lost with the topic.
    let sending = async {
        loop {
            send_each(&producer, 100..101).await;
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::select! {
        () = sending => {}
        _ = async { tokio::join!(read_up_to(&mut member, 100), read_up_to(&mut listener, 100)) } => {}
    }
}

#[tokio::test]
async fn a_consumer_with_lag_and_no_progress_rebuilds_itself() {
    runtime::telemetry::init("test", runtime::telemetry::LogFormat::Text).unwrap().flush().await;
    let proxy = Proxy::before_kafka(&broker()).await.unwrap();
    let (bus, _) = bus_at(&proxy.address().to_string()).await;
    let (topic, producer) = (Topic::Probes("frozen".into()), bus.producer(KEY));
    let mut consumer = bus.consumer(topic.clone(), "readers", KEY);
    for number in 0..2 {
        producer.ready(&topic).await;
        producer.send(&topic, &[on_lane(0, number)]).await.unwrap();
        read_up_to(&mut consumer, number).await;
        proxy.freeze_fetches();
    }

    let metrics = runtime::telemetry::render_metrics();
    let rebuilds = r#"ledger_consumer_rebuilds_total{topic="probes.frozen"} "#;
    let count = metrics.lines().find_map(|line| line.strip_prefix(rebuilds)).expect(&metrics);
    assert_ne!(count, "0");
}

#[test]
fn a_wrong_setting_is_named() {
    let good = || Settings::new("127.0.0.1:1");
    for (settings, flag) in [
        (Settings::new("kafka"), "--kafka "),
        (Settings { topic_prefix: "a b".into(), ..good() }, "--topic-prefix"),
        (Settings { partitions: 0, ..good() }, "--partitions"),
        (Settings { kafka_ca_file: Some("/no/such.pem".into()), ..good() }, "--kafka-ca-file"),
        (Settings { kafka_ca_file: Some("Cargo.toml".into()), ..good() }, "--kafka-ca-file"),
        (Settings { kafka_password: Some("hunter2".to_owned().into()), ..good() }, "--kafka-username"),
    ] {
        assert!(!format!("{settings:?}").contains("hunter2"));
        let error = format!("{:#}", Bus::new(settings).err().expect(flag));
        assert!(error.contains(flag), "{error}");
    }
}
