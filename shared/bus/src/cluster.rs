//! What all clients of one cluster share: their settings, and questions about its topics.

use crate::client::{Detached, Logging, Replaceable};
use crate::{Error, Settings, settings};
use protocol::topics::Topic;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::Client;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientConfig, ClientContext, Offset, TopicPartitionList};
use std::collections::BTreeMap;
use std::time::Duration;

pub const QUESTION_TIMEOUT: Duration = Duration::from_secs(2);
const CREATE_TIMEOUT: Duration = Duration::from_secs(10);

const EVERY_CLIENT: [(&str, &str); 6] = [
    ("client.id", "intent-ledger"),
    // A wiped topic would come back with the broker's defaults.
    ("allow.auto.create.topics", "false"),
    // Say at once that a topic is gone, instead of hoping for 30 s.
    ("topic.metadata.propagation.max.ms", "0"),
    ("reconnect.backoff.max.ms", "1000"),
    ("socket.timeout.ms", "10000"),
    ("enable.metrics.push", "false"),
];

/// Postgres has the history, so a topic need only outlast a backlog.
const EVERY_TOPIC: [(&str, &str); 5] = [
    ("retention.ms", "86400000"),
    // Only a closed segment expires.
    ("segment.ms", "3600000"),
    ("retention.bytes", "1073741824"),
    ("segment.bytes", "134217728"),
    ("max.message.bytes", "1048588"),
];

/// An offset for each partition.
pub type Offsets = BTreeMap<i32, i64>;

pub struct Cluster {
    pub settings: Settings,
    config: ClientConfig,
    /// Has connections of its own, so it still gets answers when a consumer is stuck.
    inspector: Replaceable<BaseConsumer<Logging>>,
}

impl Cluster {
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        settings.check()?;
        let mut config = settings.security()?;
        // A client without brokers connects to nothing, but does load the certificates.
        let trial = config.create_with_context::<_, BaseConsumer<_>>(Logging);
        trial.map_err(settings::blame)?;
        config.set("bootstrap.servers", &settings.kafka);
        Ok(Self { settings, config, inspector: Replaceable::new() })
    }

    pub fn name_of(&self, topic: &Topic) -> String {
        format!("{}{topic}", self.settings.topic_prefix)
    }

    pub fn config(&self, particular: &[(&str, &str)]) -> ClientConfig {
        let mut config = self.config.clone();
        for (key, value) in EVERY_CLIENT.iter().chain(particular) {
            config.set(*key, *value);
        }
        config
    }

    /// Blocks.
    pub fn missing_among(&self, topics: Vec<String>) -> Result<Vec<String>, Error> {
        let mut missing = Vec::new();
        for topic in topics {
            match self.inspect(|inspector| partition_count(inspector.client(), &topic)) {
                Err(Error::MissingTopic(topic)) => missing.push(topic),
                other => _ = other?,
            }
        }
        Ok(missing)
    }

    /// The `Offset::Beginning` or `Offset::End` of each partition. Blocks.
    pub fn offsets(&self, topic: &str, edge: Offset) -> Result<Offsets, Error> {
        self.inspect(|inspector| {
            let partitions = 0..partition_count(inspector.client(), topic)?;
            let question = partition_list(topic, partitions.map(|partition| (partition, edge)));
            let answer = inspector.offsets_for_times(question, QUESTION_TIMEOUT)?;
            answer.elements().iter().try_for_each(|partition| partition.error())?;
            Ok(known_offsets(&answer))
        })
    }

    fn inspect<T>(&self, ask: impl FnOnce(&BaseConsumer<Logging>) -> Result<T, Error>) -> Result<T, Error> {
        let inspector =
            self.inspector.get_or_build(|| Ok(self.config(&[]).create_with_context(Logging)?))?;
        let answer = ask(&inspector);
        // Errors and log lines pile up in a client until it is polled.
        let timeout = Duration::from_millis(answer.is_err().into());
        while inspector.poll(timeout).is_some() {}
        if let Err(Error::Kafka(_)) = answer {
            self.inspector.discard(&inspector);
        }
        answer
    }

    pub async fn create(&self, topics: &[String]) -> Result<(), Error> {
        let partitions = self.settings.partitions.into();
        let replicas = self.settings.replication_factor.map_or(-1, i32::from);
        let describe = |name| NewTopic {
            config: EVERY_TOPIC.into(),
            ..NewTopic::new(name, partitions, TopicReplication::Fixed(replicas))
        };
        let topics: Vec<_> = topics.iter().map(String::as_str).map(describe).collect();
        let admin = Detached::<AdminClient<_>>::new(self.config(&[]).create_with_context(Logging)?);
        let options = AdminOptions::new().request_timeout(Some(CREATE_TIMEOUT));
        for outcome in admin.create_topics(&topics, &options).await? {
            match outcome {
                Ok(topic) => tracing::info!(topic, "created a topic"),
                Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err((topic, code)) => return Err(Error::CreateTopic(topic, code)),
            }
        }
        Ok(())
    }

    pub async fn delete(&self, topics: &[String]) -> Result<(), Error> {
        let admin = Detached::<AdminClient<_>>::new(self.config(&[]).create_with_context(Logging)?);
        let options = AdminOptions::new().request_timeout(Some(CREATE_TIMEOUT));
        let topics = Vec::from_iter(topics.iter().map(String::as_str));
        let refusal = admin.delete_topics(&topics, &options).await?.into_iter().find_map(Result::err);
        refusal.map_or(Ok(()), |(_, code)| Err(KafkaError::AdminOp(code).into()))
    }
}

/// At least one. Blocks.
pub fn partition_count(client: &Client<impl ClientContext>, topic: &str) -> Result<i32, Error> {
    let metadata = client.fetch_metadata(Some(topic), QUESTION_TIMEOUT)?;
    let found = metadata.topics().first();
    match found.map(|found| (found.error().map(RDKafkaErrorCode::from), found.partitions().len())) {
        None | Some((Some(RDKafkaErrorCode::UnknownTopicOrPartition), _) | (None, 0)) => {
            Err(Error::MissingTopic(topic.into()))
        }
        Some((Some(code), _)) => Err(KafkaError::MetadataFetch(code).into()),
        Some((None, count)) => Ok(count as i32),
    }
}

pub fn partition_list(topic: &str, offsets: impl IntoIterator<Item = (i32, Offset)>) -> TopicPartitionList {
    let mut list = TopicPartitionList::new();
    for (partition, offset) in offsets {
        list.add_partition_offset(topic, partition, offset).expect("our offsets are not negative");
    }
    list
}

pub fn known_offsets(list: &TopicPartitionList) -> Offsets {
    let mut offsets = Offsets::new();
    for element in list.elements() {
        if let Offset::Offset(offset) = element.offset() {
            offsets.insert(element.partition(), offset);
        }
    }
    offsets
}
