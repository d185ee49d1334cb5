//! All Kafka.
//!
//! Kafka may lose, repeat or reorder any message (invariant 8), and a MAC keeps out those of other writers. So the
//! answer to nearly any trouble is to throw a client away and build another, at the price of a repeated or lost message.

mod client;
mod cluster;
mod consumer;
mod mac;
mod producer;
mod record;
mod settings;
mod trial;

pub use consumer::{Consumer, Hold};
pub use mac::with_mac;
pub use producer::Producer;
pub use settings::{SaslMechanism, Secret, Settings};

use cluster::Cluster;
use protocol::topics::{Topic, TopicKeys};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use serde::de::DeserializeOwned;
use std::sync::Arc;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Kafka: {0}")]
    Kafka(#[from] KafkaError),
    /// Waiting will not help.
    #[error("{0}")]
    WrongSetting(String),
    #[error("--replication-factor {factor} exceeds Kafka's brokers, {brokers}")]
    TooFewBrokers { factor: u8, brokers: usize },
    /// A listener that expects other security hangs up, just like a proxy whose broker is down.
    #[error("Kafka does not answer. If it is up, check --kafka, --kafka-tls and --kafka-username: {0}")]
    Unreachable(String),
    #[error("Kafka has no topic `{0}` yet")]
    MissingTopic(String),
    #[error("Kafka's ACLs do not let the ledger use the topic `{0}`")]
    ForbiddenTopic(String),
    #[error("Kafka refused to create the topic `{0}`: {1}")]
    CreateTopic(String, RDKafkaErrorCode),
    #[error("the Kafka producer was still connecting")]
    NotReady,
    #[error("the Kafka client has stopped")]
    Stopped,
}

#[derive(Clone)]
pub struct Bus {
    cluster: Arc<Cluster>,
    uses_groups: bool,
}

impl Bus {
    /// Checks the settings, and does not connect.
    pub fn new(settings: Settings) -> anyhow::Result<Self> {
        client::keep_openssl_until_the_end();
        Ok(Self { cluster: Arc::new(Cluster::new(settings)?), uses_groups: true })
    }

    /// For a process that is the only reader of its topics. Its consumers join no group, so they start at once, and
    /// they read from the beginning.
    pub fn without_groups(self) -> Self {
        Self { uses_groups: false, ..self }
    }

    /// Connects once. It returns within a moment unless the brokers are silent, and then within seconds.
    pub async fn try_settings(&self) -> Result<(), Error> {
        let cluster = self.cluster.clone();
        let trial = tokio::time::timeout(trial::LONGEST, client::blocking(move || trial::run(&cluster)));
        trial.await.unwrap_or_else(|_| Err(Error::Unreachable("it stayed silent".into())))
    }

    /// Whether a broker answers.
    pub async fn is_reachable(&self) -> bool {
        let cluster = self.cluster.clone();
        client::blocking(move || cluster.brokers()).await.is_ok()
    }

    /// Creates those that are missing. A topic that Kafka refuses does not stop the others.
    pub async fn ensure_topics(&self, topics: &[Topic]) -> Result<(), Error> {
        let names = topics.iter().map(|topic| self.cluster.name_of(topic)).collect();
        let cluster = self.cluster.clone();
        let missing = client::blocking(move || cluster.missing_among(names)).await?;
        if missing.is_empty() { Ok(()) } else { self.cluster.create(&missing).await }
    }

    pub async fn delete_topics(&self, topics: &[Topic]) -> Result<(), Error> {
        self.cluster.delete(&Vec::from_iter(topics.iter().map(|topic| self.cluster.name_of(topic)))).await
    }

    pub fn producer(&self, keys: impl TopicKeys) -> Producer {
        Producer::new(self.cluster.clone(), Arc::new(keys))
    }

    /// Shares the topic with the other members of `group`, and resumes where the group left off.
    pub fn consumer<T: DeserializeOwned>(
        &self,
        topic: Topic,
        group: &str,
        keys: impl TopicKeys,
    ) -> Consumer<T> {
        let group = self.group_name(group, &topic);
        let role = if self.uses_groups { consumer::Role::Member(group) } else { consumer::Role::Sole };
        Consumer::start(self.cluster.clone(), topic, role, Box::new(keys))
    }

    /// For the holder of a lease. It reads the whole topic, and resumes where the last holder left off.
    pub fn leader<T>(&self, topic: Topic, group: &str, keys: impl TopicKeys) -> Consumer<T> {
        let role = consumer::Role::Leader(self.group_name(group, &topic));
        Consumer::start(self.cluster.clone(), topic, role, Box::new(keys))
    }

    /// A group for each topic, so that one topic's rebalance does not hold up another's.
    fn group_name(&self, group: &str, topic: &Topic) -> String {
        format!("{}{group}.{topic}", self.cluster.settings.topic_prefix)
    }

    /// Sees every record that is sent once it has connected.
    pub fn listener<T>(&self, topic: Topic, keys: impl TopicKeys) -> Consumer<T> {
        Consumer::start(self.cluster.clone(), topic, consumer::Role::Listener, Box::new(keys))
    }
}
