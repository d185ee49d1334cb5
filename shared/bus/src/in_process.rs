//! librdkafka's mock broker, on a thread of its own because its handle cannot leave one.

use crate::Error;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::mocking::MockCluster;
use std::sync::mpsc;
use std::thread;
use tokio::sync::oneshot;

/// The broker stops when this is dropped.
pub struct Broker(mpsc::Sender<CreateTopic>);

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
        Ok((Self(broker), address.recv()??))
    }

    pub async fn create(&self, topics: &[String], partitions: i32) -> Result<(), Error> {
        for name in topics {
            let (reply, outcome) = oneshot::channel();
            self.0.send(CreateTopic { name: name.clone(), partitions, reply }).map_err(|_| Error::Stopped)?;
            match outcome.await.map_err(|_| Error::Stopped)? {
                Ok(()) | Err(KafkaError::MockCluster(RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }
}
