//! The scratch ledger's topics, with a tap on each, so that drills can search and repeat their messages.

use crate::wait::eventually;
use anyhow::{Context, Result};
use bus::{Bus, Producer, Settings};
use domain::Ref;
use protocol::topics::{Envelope, Topic};
use rig::MockKafka;
use serde_json::Value;
use std::sync::{Arc, Mutex, PoisonError};
use store::Store;
use tokio::task::JoinSet;

type Tapped = Vec<(Topic, Envelope<Value>)>;

pub struct Broker {
    pub settings: Settings,
    bus: Bus,
    producer: Producer,
    topics: Vec<Topic>,
    tapped: Arc<Mutex<Tapped>>,
    taps: JoinSet<()>,
    mock: Option<MockKafka>,
}

impl Broker {
    /// Without `kafka`, this process hosts a mock broker on loopback.
    pub async fn start(kafka: Option<&str>, venue: &str, store: &Store) -> Result<Self> {
        let topics = Topic::all([venue]);
        let (settings, mock) = match kafka {
            Some(brokers) => {
                let topic_prefix = format!("gate-{:x}.", rand::random::<u64>());
                (Settings { topic_prefix, partitions: 2, ..Settings::new(brokers) }, None)
            }
            None => {
                let mock = MockKafka::start().await?;
                mock.create_topics(&topics).await?;
                (Settings::new(&mock.address()), Some(mock))
            }
        };
        let bus = Bus::new(settings.clone())?.without_groups();
        bus.ensure_topics(&topics).await?;

        let (tapped, mut taps) = (Arc::<Mutex<Tapped>>::default(), JoinSet::new());
        for topic in topics.clone() {
            let (mut consumer, tapped) = (bus.consumer(topic.clone(), "gate", store.clone()), tapped.clone());
            taps.spawn(async move {
                loop {
                    let batch = consumer.next_batch(1_000).await.into_iter().map(|it| (topic.clone(), it));
                    tapped.lock().unwrap_or_else(PoisonError::into_inner).extend(batch);
                }
            });
        }
        Ok(Self { settings, producer: bus.producer(store.clone()), bus, topics, tapped, taps, mock })
    }

    pub fn messages(&self) -> Tapped {
        self.tapped.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn first_about(&self, topic: &Topic, reference: Ref) -> Option<Envelope<Value>> {
        let mut on_topic = self.messages().into_iter().filter(|(on, _)| on == topic).map(|(_, it)| it);
        on_topic.find(|envelope| envelope.message.to_string().contains(&reference.to_string()))
    }

    /// Delivers an intent's first message on `topic` again, once the tap has seen it.
    pub async fn repeat(&self, topic: &Topic, reference: Ref, copies: usize) -> Result<()> {
        let first =
            async || self.first_about(topic, reference).context(format!("No message came on `{topic}`."));
        let envelope = eventually(first).await?;
        self.producer.ready(topic).await;
        Ok(self.producer.send(topic, &vec![envelope; copies]).await?)
    }

    pub async fn remove(mut self) -> Result<()> {
        self.taps.shutdown().await;
        if self.mock.is_none() {
            self.bus.delete_topics(&self.topics).await?;
        }
        Ok(())
    }
}
