//! Reading batches. The owner reads from whichever client the [`supervisor`] has last built.

mod instance;
mod progress;
mod supervisor;

pub(crate) use instance::Role;

use crate::cluster::{Cluster, Offsets};
use crate::{mac, record};
use futures_util::FutureExt;
use instance::Instance;
use protocol::topics::{Envelope, Topic, TopicKeys};
use rdkafka::Message;
use rdkafka::error::KafkaResult;
use rdkafka::message::{BorrowedMessage, OwnedMessage};
use serde::de::DeserializeOwned;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::{Arc, Weak};
use std::time::Duration;
use supervisor::Supervision;

const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
/// How many records with a wrong MAC may share one refresh of the key. Each can have a megabyte.
const UNVERIFIED_AT_ONCE: usize = 16;

pub struct Consumer<T> {
    topic: Topic,
    supervision: Supervision,
    /// Weak, so that a replaced client leaves its group even while the owner is busy.
    read_from: Weak<Instance>,
    /// Just past what has been returned since the last [`Self::hold`] or [`Self::done`].
    returned: Offsets,
    /// The same for each earlier hold, oldest first.
    held: VecDeque<(Weak<()>, Offsets)>,
    keys: Box<dyn TopicKeys>,
    /// A record whose MAC did not match, and those behind it. Its writer may have a newer key than this process.
    unverified: Vec<OwnedMessage>,
    message: PhantomData<fn() -> T>,
}

/// See [`Consumer::hold`].
#[derive(Clone)]
pub struct Hold {
    _alive: Arc<()>,
}

impl<T> Consumer<T> {
    pub(crate) fn start(cluster: Arc<Cluster>, topic: Topic, role: Role, keys: Box<dyn TopicKeys>) -> Self {
        record::dropped_counter(&topic).increment(0);
        let supervision = supervisor::start(cluster, &topic, role);
        Self {
            topic,
            supervision,
            read_from: Weak::new(),
            returned: Offsets::new(),
            held: VecDeque::new(),
            keys,
            unverified: Vec::new(),
            message: PhantomData,
        }
    }

    /// For an owner that keeps messages in a queue. What was last returned is not done while a clone of this lives.
    pub fn hold(&mut self) -> Hold {
        let hold = Arc::new(());
        self.held.push_back((Arc::downgrade(&hold), std::mem::take(&mut self.returned)));
        Hold { _alive: hold }
    }

    /// Everything returned so far has been dealt with, up to the first [`Hold`], and the group need not see it again.
    pub fn done(&mut self) {
        let mut done = Offsets::new();
        while let Some((_, offsets)) = self.held.pop_front_if(|(hold, _)| hold.strong_count() == 0) {
            done.extend(offsets);
        }
        if self.held.is_empty() {
            done.append(&mut self.returned);
        }
        if let Some(instance) = self.read_from.upgrade() {
            instance.store(&done);
        }
    }

    /// Leaves the group, so that the others take over without waiting for a timeout.
    pub async fn close(self) {
        let _ = tokio::time::timeout(CLOSE_TIMEOUT, self.supervision.stop()).await;
    }
}

impl<T: DeserializeOwned> Consumer<T> {
    /// Waits for a message, then takes whole records that have already arrived until it has `limit`.
    /// Cancelling it loses nothing.
    pub async fn next_batch(&mut self, limit: usize) -> Vec<Envelope<T>> {
        loop {
            tokio::task::consume_budget().await;
            if !self.unverified.is_empty() {
                let batch = self.verify_with_fresh_key().await;
                if !batch.is_empty() {
                    return batch;
                }
            }
            let instance = self.supervision.instance().await;
            let first = tokio::select! {
                biased;
                first = instance.next() => first,
                () = self.supervision.replaced() => continue,
            };
            if self.read_from.as_ptr() != Arc::as_ptr(&instance) {
                self.read_from = Arc::downgrade(&instance);
                self.returned.clear();
                self.held.clear();
            }
            let mut batch = Vec::new();
            let mut readable = self.take(&instance, first, &mut batch);
            while readable
                && batch.len() < limit
                && self.unverified.len() < UNVERIFIED_AT_ONCE
                && let Some(next) = instance.client.recv().now_or_never()
            {
                readable = self.take(&instance, next, &mut batch);
            }
            if !batch.is_empty() {
                return batch;
            }
        }
    }

    /// A record is dropped only under a key that was read after the record came.
    async fn verify_with_fresh_key(&mut self) -> Vec<Envelope<T>> {
        let keys = &self.keys;
        runtime::retry("read the topics' key", || keys.refresh()).await;
        let (mut batch, mut foreign) = (Vec::new(), 0);
        for record in std::mem::take(&mut self.unverified) {
            self.returned.insert(record.partition(), record.offset() + 1);
            if self.is_authentic(&record) {
                record::unpack(&self.topic, &record, &mut batch);
            } else {
                foreign += 1;
            }
        }
        if foreign > 0 {
            let why = "a record is from another writer, or from before PostgreSQL restarted";
            record::dropped(&self.topic, foreign, why);
        }
        batch
    }

    fn is_authentic(&self, record: &impl Message) -> bool {
        self.keys.current().is_some_and(|key| mac::is_authentic(&key, record))
    }

    /// Whether to go on taking records.
    fn take(
        &mut self,
        instance: &Instance,
        next: KafkaResult<BorrowedMessage>,
        batch: &mut Vec<Envelope<T>>,
    ) -> bool {
        let before = batch.len();
        match next {
            Ok(record) if !self.unverified.is_empty() || !self.is_authentic(&record) => {
                self.unverified.push(record.detach());
                return true;
            }
            Ok(record) => {
                self.returned.insert(record.partition(), record.offset() + 1);
                record::unpack(&self.topic, &record, batch);
            }
            Err(error) => {
                if instance.note(&error) {
                    self.supervision.wake();
                }
            }
        }
        batch.len() > before
    }
}
