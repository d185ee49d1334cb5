//! One librdkafka consumer, from when it is built until it is replaced.

use crate::Error;
use crate::client::{Detached, Logging};
use crate::cluster::{Cluster, Offsets, QUESTION_TIMEOUT, known_offsets, partition_list};
use rdkafka::Offset;
use rdkafka::consumer::{Consumer, StreamConsumer};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::message::BorrowedMessage;
use std::ops::Deref;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tokio::sync::mpsc;

const CONSUMER: [(&str, &str); 11] = [
    ("enable.auto.offset.store", "false"),
    ("auto.commit.interval.ms", "1000"),
    ("auto.offset.reset", "earliest"),
    // A killed member's partitions are idle until its session ends. This is the broker's minimum.
    ("group.protocol", "classic"),
    ("session.timeout.ms", "6000"),
    ("heartbeat.interval.ms", "1000"),
    ("partition.assignment.strategy", "cooperative-sticky"),
    // Also how long a member whose owner is stuck can hold up a rebalance.
    ("max.poll.interval.ms", "20000"),
    ("queued.max.messages.kbytes", "4096"),
    ("fetch.queue.backoff.ms", "10"),
    ("fetch.error.backoff.ms", "100"),
];

pub enum Role {
    /// Shares the partitions with the rest of this group, whose offsets the broker keeps.
    Member(String),
    /// Reads all partitions from this group's offsets, without joining it. A lease keeps other readers away.
    Leader(String),
    /// Reads all partitions from their beginning.
    Sole,
    /// Reads all partitions from their end.
    Listener,
}

/// Why an instance is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    TopicWiped,
    PartitionsAdded,
    NoProgress,
    FatalError,
}

pub struct Instance {
    inner: Detached<Inner>,
}

pub struct Inner {
    pub client: StreamConsumer<Logging>,
    topic: String,
    in_group: bool,
    waiting: AtomicBool,
    fault: OnceLock<Fault>,
    /// Dropped after the client, which tells `close` that the group has been left.
    _open: mpsc::Sender<()>,
}

impl Deref for Instance {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.inner
    }
}

impl Instance {
    /// Only a consumer outside a group starts at `start`.
    pub fn open(
        cluster: &Cluster,
        topic: &str,
        role: &Role,
        start: &Offsets,
        open: mpsc::Sender<()>,
    ) -> Result<Self, Error> {
        let mut config = cluster.config(&CONSUMER);
        let in_group = matches!(role, Role::Member(_) | Role::Leader(_));
        match role {
            // After a broker's restart, a rebuilt client would otherwise wait for its predecessor's session to end.
            Role::Member(group) => {
                config.set("group.id", group).set("group.instance.id", &cluster.instance_id)
            }
            Role::Leader(group) => config.set("group.id", group),
            // librdkafka wants a group's name, although it never joins.
            Role::Sole | Role::Listener => config.set("group.id", format!("{topic}.listeners")),
        };
        config.set("enable.auto.commit", in_group.to_string());
        let client: StreamConsumer<_> = config.create_with_context(Logging)?;
        match role {
            Role::Member(_) => client.subscribe(&[topic])?,
            Role::Leader(_) => client
                .assign(&partition_list(topic, start.keys().map(|partition| (*partition, Offset::Stored))))?,
            Role::Sole | Role::Listener => client.assign(&offset_list(topic, start))?,
        }
        Ok(Self {
            inner: Detached::new(Inner {
                client,
                topic: topic.into(),
                in_group,
                waiting: AtomicBool::new(false),
                fault: OnceLock::new(),
                _open: open,
            }),
        })
    }

    pub async fn next(&self) -> KafkaResult<BorrowedMessage<'_>> {
        struct Waiting<'a>(&'a AtomicBool);
        impl Drop for Waiting<'_> {
            fn drop(&mut self) {
                self.0.store(false, Relaxed);
            }
        }
        self.waiting.store(true, Relaxed);
        let _waiting = Waiting(&self.waiting);
        self.client.recv().await
    }

    /// Whether the owner would take a record now, if there were one.
    pub fn is_awaited(&self) -> bool {
        self.waiting.load(Relaxed)
    }

    /// Whether the error calls for a new Kafka client. A client recovers from the others by itself.
    pub fn note(&self, error: &KafkaError) -> bool {
        use RDKafkaErrorCode::{UnknownPartition, UnknownTopic, UnknownTopicOrPartition};
        let fault = match error {
            KafkaError::MessageConsumptionFatal(_) => Fault::FatalError,
            KafkaError::MessageConsumption(UnknownTopicOrPartition | UnknownTopic | UnknownPartition) => {
                Fault::TopicWiped
            }
            _ => return false,
        };
        self.fault.set(fault).is_ok()
    }

    /// A member with an instance id stays in its group when it closes, unless it has unsubscribed.
    pub fn leave_group(&self) {
        self.client.unsubscribe();
    }

    pub fn fault(&self) -> Option<Fault> {
        self.fault.get().copied()
    }

    pub fn store(&self, offsets: &Offsets) {
        if self.in_group && !offsets.is_empty() {
            // It fails for a partition that has moved to another member, which reads those records again.
            let _ = self.client.store_offsets(&offset_list(&self.topic, offsets));
        }
    }

    /// The next offset of each assigned partition: past what was read, or else where reading began.
    /// Blocks.
    pub fn positions(&self, start: &Offsets) -> Result<Offsets, Error> {
        let assigned = self.client.position()?;
        let mut positions = known_offsets(&assigned);
        let mut unread: Vec<_> = assigned.elements().iter().map(|element| element.partition()).collect();
        unread.retain(|partition| !positions.contains_key(partition));
        let committed;
        let began = if self.in_group && !unread.is_empty() {
            let question =
                partition_list(&self.topic, unread.iter().map(|&partition| (partition, Offset::Invalid)));
            committed = known_offsets(&self.client.committed_offsets(question, QUESTION_TIMEOUT)?);
            &committed
        } else {
            start
        };
        positions
            .extend(unread.iter().map(|partition| (*partition, began.get(partition).map_or(0, |at| *at))));
        Ok(positions)
    }
}

fn offset_list(topic: &str, offsets: &Offsets) -> rdkafka::TopicPartitionList {
    partition_list(topic, offsets.iter().map(|(&partition, &offset)| (partition, Offset::Offset(offset))))
}
