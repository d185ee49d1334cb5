//! librdkafka's mock broker, on a thread of its own because its handle cannot leave one.
//!
//! Unlike a real broker, it sits out a fetch's whole wait even if a record arrives. So consumers
//! fetch in quick succession, pause when they have caught up, and are woken by the producers.

use crate::Error;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::mocking::MockCluster;
use std::collections::HashMap;
use std::sync::mpsc;
use std::thread;
use tokio::sync::{oneshot, watch};

/// The broker stops when this is dropped.
pub struct Broker {
    requests: mpsc::Sender<CreateTopic>,
    /// The records sent to each topic. With one partition, that is also the topic's end.
    sent: watch::Sender<HashMap<String, i64>>,
}

struct CreateTopic {
    name: String,
    partitions: i32,
    reply: oneshot::Sender<KafkaResult<()>>,
}

impl Broker {
    /// Also returns its address, on loopback.
    pub fn start() -> anyhow::Result<(Self, String)> {
        let (broker, requests) = mpsc::channel();
        let (started, address) = mpsc::channel();
        thread::Builder::new().name("kafka-in-process".into()).spawn(move || {
            let cluster = MockCluster::new(1);
            let _ = started.send(cluster.as_ref().map(MockCluster::bootstrap_servers).map_err(Clone::clone));
            let Ok(cluster) = cluster else { return };
            for CreateTopic { name, partitions, reply } in requests {
                let _ = reply.send(cluster.create_topic(&name, partitions, 1));
            }
        })?;
        Ok((Self { requests: broker, sent: watch::Sender::default() }, address.recv()??))
    }

    pub fn announce(&self, topic: String, records: usize) {
        self.sent.send_modify(|sent| *sent.entry(topic).or_default() += records as i64);
    }

    pub async fn record_at(&self, topic: &str, offset: i64) {
        let _ = self.sent.subscribe().wait_for(|sent| sent.get(topic).is_some_and(|end| *end > offset)).await;
    }

    pub async fn create(&self, topics: &[String], partitions: i32) -> Result<(), Error> {
        for name in topics {
            let (reply, outcome) = oneshot::channel();
            self.requests
                .send(CreateTopic { name: name.clone(), partitions, reply })
                .map_err(|_| Error::Stopped)?;
            match outcome.await.map_err(|_| Error::Stopped)? {
                Ok(()) | Err(KafkaError::MockCluster(RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
