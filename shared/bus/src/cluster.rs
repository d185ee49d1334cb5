//! What all clients of one cluster share: their settings, and questions about its topics.

use crate::client::{Detached, Logging, Replaceable, blocking};
use crate::{Error, Settings, settings};
use protocol::topics::Topic;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::client::Client;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientConfig, ClientContext, Offset, TopicPartitionList};
use std::collections::BTreeMap;
use std::sync::Arc;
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
const EVERY_TOPIC: [(&str, &str); 3] =
    [("retention.ms", "86400000"), ("retention.bytes", "1073741824"), ("max.message.bytes", "1048588")];
/// Only a closed segment expires. A managed broker may refuse these, and then keeps messages somewhat longer.
const SHORT_SEGMENTS: [(&str, &str); 2] = [("segment.ms", "3600000"), ("segment.bytes", "134217728")];
/// Where there are enough brokers. Apache Kafka's own default is 1, under which a broker's restart stops trading.
const USUAL_REPLICAS: u8 = 3;

/// An offset for each partition.
pub type Offsets = BTreeMap<i32, i64>;

pub struct Cluster {
    pub settings: Settings,
    /// This process's name in the consumer groups that it joins.
    pub instance_id: String,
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
        let instance_id = format!("{:032x}", rand::random::<u128>());
        Ok(Self { settings, instance_id, config, inspector: Replaceable::new() })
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

    /// How many brokers there are. Blocks.
    pub fn brokers(&self) -> Result<usize, Error> {
        let topic = self.name_of(&Topic::Intents);
        self.inspect(|inspector| {
            Ok(inspector.fetch_metadata(Some(&topic), QUESTION_TIMEOUT)?.brokers().len())
        })
    }

    /// A topic that this client may not see counts as missing, so that creating it names the refusal. Blocks.
    pub fn missing_among(&self, topics: Vec<String>) -> Result<Vec<String>, Error> {
        let mut missing = Vec::new();
        for topic in topics {
            match self.inspect(|inspector| partition_count(inspector.client(), &topic)) {
                Err(Error::MissingTopic(topic) | Error::ForbiddenTopic(topic)) => missing.push(topic),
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

    /// Creates all that it can, and returns the first refusal.
    pub async fn create(self: &Arc<Self>, topics: &[String]) -> Result<(), Error> {
        let cluster = self.clone();
        let brokers = blocking(move || cluster.brokers()).await?;
        let usual = (brokers >= USUAL_REPLICAS.into()).then_some(USUAL_REPLICAS);
        let replicas = self.settings.replication_factor.or(usual).map_or(-1, i32::from);

        let mut refused =
            self.create_with(topics, replicas, [&EVERY_TOPIC[..], &SHORT_SEGMENTS].concat()).await?;
        let is_for_settings = |(_, code): &mut (String, _)| {
            matches!(code, RDKafkaErrorCode::PolicyViolation | RDKafkaErrorCode::InvalidConfig)
        };
        let again = Vec::from_iter(refused.extract_if(.., is_for_settings).map(|(topic, _)| topic));
        if !again.is_empty() {
            refused.extend(self.create_with(&again, replicas, EVERY_TOPIC.into()).await?);
        }
        refused.into_iter().next().map_or(Ok(()), |(topic, code)| Err(Error::CreateTopic(topic, code)))
    }

    /// Returns the topics that were refused.
    async fn create_with(
        &self,
        topics: &[String],
        replicas: i32,
        config: Vec<(&str, &str)>,
    ) -> Result<Vec<(String, RDKafkaErrorCode)>, Error> {
        let describe = |name| NewTopic {
            config: config.clone(),
            ..NewTopic::new(name, self.settings.partitions.into(), TopicReplication::Fixed(replicas))
        };
        let topics: Vec<_> = topics.iter().map(String::as_str).map(describe).collect();
        let admin = Detached::<AdminClient<_>>::new(self.config(&[]).create_with_context(Logging)?);
        let options = AdminOptions::new().request_timeout(Some(CREATE_TIMEOUT));
        let mut refused = Vec::new();
        for outcome in admin.create_topics(&topics, &options).await? {
            match outcome {
                Ok(topic) => tracing::info!(topic, "created a topic"),
                Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err(refusal) => refused.push(refusal),
            }
        }
        Ok(refused)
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
        Some((Some(RDKafkaErrorCode::TopicAuthorizationFailed), _)) => {
            Err(Error::ForbiddenTopic(topic.into()))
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
