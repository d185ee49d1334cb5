//! Sending batches.

use crate::client::{Detached, Logging, Replaceable, blocking, lock};
use crate::cluster::{Cluster, partition_count};
use crate::{Error, record, with_mac};
use protocol::topics::{Envelope, Topic, TopicKey, TopicKeys};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::producer::{DeliveryFuture, FutureProducer, FutureRecord, Producer as _};
use runtime::Backoff;
use serde::Serialize;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const PRODUCER: [(&str, &str); 5] = [
    ("linger.ms", "0"),
    // Otherwise a retry can overtake (invariant 9).
    ("enable.idempotence", "true"),
    ("message.timeout.ms", "5000"),
    ("retry.backoff.max.ms", "250"),
    ("queue.buffering.max.kbytes", "65536"),
];

/// How soon added partitions come into use.
const RECOUNT_AFTER: Duration = Duration::from_secs(60);
/// About how long the brokers take to learn of a new topic.
const TOPIC_PROPAGATION: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Producer {
    cluster: Arc<Cluster>,
    keys: Arc<dyn TopicKeys>,
    /// Discarded after any failed delivery: a recreated topic can stall a client for good.
    instance: Arc<Replaceable<Instance>>,
}

struct Instance {
    client: FutureProducer<Logging>,
    /// The partitions of each topic, and when they were counted.
    partitions: Mutex<HashMap<Topic, (i32, Instant)>>,
}

impl Producer {
    pub(crate) fn new(cluster: Arc<Cluster>, keys: Arc<dyn TopicKeys>) -> Self {
        let producer = Self { cluster, keys, instance: Arc::new(Replaceable::new()) };
        // A client takes half a second to get its producer id, which the first order should not
        // wait for. If this fails, so will `ready`, which says why.
        let _ = producer.instance();
        producer
    }

    /// Call it before each send. It usually returns at once; otherwise it waits for the broker, for
    /// as long as that takes, and creates the topic if it is missing.
    pub async fn ready(&self, topic: &Topic) {
        if self.keys.current().is_none() {
            runtime::retry("read the topics' key", || self.keys.refresh()).await;
        }
        let mut backoff = Backoff::new("find a Kafka topic");
        while self.counted(topic).is_none_or(|(_, _, at)| at.elapsed() >= RECOUNT_AFTER) {
            match self.count_partitions(topic).await {
                Ok(()) => {}
                Err(Error::MissingTopic(name)) => match self.cluster.create(&[name]).await {
                    Ok(()) => tokio::time::sleep(TOPIC_PROPAGATION).await,
                    Err(error) => backoff.failed(&error).await,
                },
                Err(error) => backoff.failed(&error).await,
            }
        }
        backoff.succeeded();
    }

    /// Enqueues the batch before it returns, so batches keep the order of the calls. The future
    /// waits for the broker. After an error, any part of the batch may have arrived.
    pub fn send<T: Serialize>(
        &self,
        topic: &Topic,
        batch: &[Envelope<T>],
    ) -> impl Future<Output = Result<(), Error>> + Send + 'static + use<T> {
        let enqueued =
            self.counted(topic).zip(self.keys.current()).map(|((instance, partitions, _), key)| {
                let deliveries = self.enqueue(&instance, &key, topic, batch, partitions);
                (instance, deliveries)
            });
        let (producer, topic) = (self.clone(), topic.clone());
        async move {
            let Some((instance, deliveries)) = enqueued else {
                producer.count_partitions(&topic).await?;
                return Err(Error::NotReady);
            };
            delivered(&topic, deliveries).await.inspect_err(|_| producer.instance.discard(&instance))
        }
    }

    fn enqueue<T: Serialize>(
        &self,
        instance: &Instance,
        key: &TopicKey,
        topic: &Topic,
        batch: &[Envelope<T>],
        partitions: i32,
    ) -> Result<Vec<DeliveryFuture>, KafkaError> {
        let name = self.cluster.name_of(topic);
        let enqueue = |record: &record::Record| {
            let addressed = FutureRecord::to(&name).partition(record.partition).key(&record.key);
            let headers = with_mac(key, &name, record.key.as_bytes(), record.headers(), &record.value);
            let filled = addressed.headers(headers).payload(&record.value);
            instance.client.send_result(filled).map_err(|(error, _)| error)
        };
        record::pack(topic, batch, partitions).iter().map(enqueue).collect()
    }

    fn instance(&self) -> Result<Arc<Detached<Instance>>, Error> {
        self.instance.get_or_build(|| {
            let client = self.cluster.config(&PRODUCER).create_with_context(Logging)?;
            Ok(Instance { client, partitions: Mutex::default() })
        })
    }

    fn counted(&self, topic: &Topic) -> Option<(Arc<Detached<Instance>>, i32, Instant)> {
        let instance = self.instance.get()?;
        let (partitions, at) = *lock(&instance.partitions).get(topic)?;
        Some((instance, partitions, at))
    }

    /// Asks through the producer's own client, which is then connected for the first send.
    async fn count_partitions(&self, topic: &Topic) -> Result<(), Error> {
        let (producer, topic) = (self.clone(), topic.clone());
        blocking(move || {
            let instance = producer.instance()?;
            let count = partition_count(instance.client.client(), &producer.cluster.name_of(&topic))?;
            record::dropped_counter(&topic).increment(0);
            lock(&instance.partitions).insert(topic, (count, Instant::now()));
            Ok(())
        })
        .await
    }
}

async fn delivered(topic: &Topic, deliveries: Result<Vec<DeliveryFuture>, KafkaError>) -> Result<(), Error> {
    for delivery in deliveries? {
        match delivery.await.map_err(|_| Error::Stopped)? {
            Ok(_) => {}
            // Sending it again would fail again, and hold up everything behind it.
            Err((KafkaError::MessageProduction(RDKafkaErrorCode::MessageSizeTooLarge), _)) => {
                record::dropped(topic, 1, "a record is over the topic's max.message.bytes");
            }
            Err((error, _)) => return Err(error.into()),
        }
    }
    Ok(())
}
