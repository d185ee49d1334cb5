//! A Kafka that forgets, repeats, reorders and carries garbage.

use anyhow::{Context, Result};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rdkafka::admin::{AdminClient, AdminOptions};
use rdkafka::consumer::{Consumer, StreamConsumer};
use rdkafka::message::OwnedMessage;
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use std::time::Duration;

const TOPICS: [&str; 7] = [
    "commands.limited",
    "probes.limited",
    "intents",
    "commands.sandbox",
    "probes.sandbox",
    "reports",
    "events",
];
const TIMEOUT: Duration = Duration::from_secs(20);

pub struct Kafka {
    config: ClientConfig,
    pub prefix: String,
}

impl Kafka {
    pub fn new(broker: &str) -> Self {
        let settings = [("bootstrap.servers", broker), ("message.timeout.ms", "20000"), ("log_level", "0")];
        let config = settings.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { config, prefix: format!("chaos-{:x}.", rand::random::<u64>()) }
    }

    fn topics(&self) -> [String; TOPICS.len()] {
        TOPICS.map(|topic| format!("{}{topic}", self.prefix))
    }

    /// Has the broker refuse a topic while `meanwhile` runs.
    pub async fn refusing<T>(&self, topic: &str, meanwhile: impl Future<Output = Result<T>>) -> Result<T> {
        let (broker, topic) =
            (self.config.get("bootstrap.servers").unwrap_or_default(), format!("{}{topic}", self.prefix));
        rig::forbid_topic(broker, &topic).await?;
        let outcome = meanwhile.await;
        rig::allow_topic(broker, &topic).await?;
        outcome
    }

    /// False if there were none.
    pub async fn delete_topics(&self) -> Result<bool> {
        let (admin, topics): (AdminClient<_>, _) = (self.config.create()?, self.topics());
        let deleted =
            admin.delete_topics(&topics.each_ref().map(String::as_str), &AdminOptions::new()).await?;
        Ok(deleted.iter().any(Result::is_ok))
    }

    /// A group with no members reads its topic again from the start. False if it still had one.
    pub async fn rewind(&self, group: &str) -> Result<bool> {
        let (admin, group): (AdminClient<_>, _) = (self.config.create()?, format!("{}{group}", self.prefix));
        Ok(admin.delete_groups(&[&group], &AdminOptions::new()).await?.iter().any(Result::is_ok))
    }

    /// Publishes each topic's latest records again, shuffled and on the wrong partitions, along with
    /// copies that are cut short. False if there were none.
    pub async fn republish(&self, rng: &mut StdRng) -> Result<bool> {
        let mut records = self.latest().await?;
        records.shuffle(rng);
        let producer: FutureProducer = self.config.create()?;
        let mut deliveries = Vec::new();
        for (index, record) in records.iter().enumerate() {
            let whole = record.payload().unwrap_or_default();
            for value in [whole].into_iter().chain((index % 10 == 0).then(|| &whole[..whole.len() / 2])) {
                let copy = FutureRecord { partition: Some(index as i32 % 2), ..copy_of(record, value) };
                deliveries.push(producer.send_result(copy).map_err(|(error, _)| error)?);
            }
        }
        let delivered = futures_util::future::join_all(deliveries).await;
        Ok(delivered.iter().any(|delivery| matches!(delivery, Ok(Ok(_)))))
    }

    /// Publishes the latest reports again with later versions and other amounts, as a second ledger on the same
    /// topics might. False if there were none.
    pub async fn forge_reports(&self) -> Result<bool> {
        let producer: FutureProducer = self.config.create()?;
        let mut was_delivered = false;
        for record in self.latest().await?.iter().filter(|record| record.topic().ends_with("reports")) {
            let forged = String::from_utf8_lossy(record.payload().unwrap_or_default())
                .replace(r#""version":"#, r#""version":9"#)
                .replace(r#""filled_notional":""#, r#""filled_notional":"9"#);
            was_delivered |= producer.send(copy_of(record, forged.as_bytes()), TIMEOUT).await.is_ok();
        }
        Ok(was_delivered)
    }

    async fn latest(&self) -> Result<Vec<OwnedMessage>> {
        let consumer: StreamConsumer = self.config.clone().set("group.id", &self.prefix).create()?;
        let mut tails = TopicPartitionList::new();
        for topic in self.topics() {
            (0..2).try_for_each(|partition| {
                tails.add_partition_offset(&topic, partition, Offset::OffsetTail(20))
            })?;
        }
        consumer.assign(&tails).context("cannot read the topics")?;
        let mut records = Vec::new();
        let quiet = |records: &Vec<_>| if records.is_empty() { TIMEOUT } else { Duration::from_millis(200) };
        while records.len() < 200
            && let Ok(Ok(record)) = tokio::time::timeout(quiet(&records), consumer.recv()).await
        {
            records.push(record.detach());
        }
        // Closing a client blocks.
        tokio::task::spawn_blocking(move || drop(consumer));
        Ok(records)
    }
}

/// With the key and the headers, which the record's MAC covers.
fn copy_of<'a>(record: &'a OwnedMessage, value: &'a [u8]) -> FutureRecord<'a, [u8], [u8]> {
    FutureRecord {
        key: record.key(),
        headers: record.headers().cloned(),
        ..FutureRecord::to(record.topic()).payload(value)
    }
}
