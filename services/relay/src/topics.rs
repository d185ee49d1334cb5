//! Publishes each topic's entries in their order, and apart from the other topics' (invariant 13).
//!
//! A topic has one delivery under way at a time. Entries that come meanwhile wait, by their ids alone, so a topic that
//! Kafka refuses for hours costs little memory and is in nobody's way.

use crate::published::Published;
use bus::{Bus, Producer};
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use protocol::topics::{Envelope, Topic};
use runtime::{Backoff, trace};
use serde_json::value::RawValue;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;
use store::{OutboxEntry, Store};
use tokio::time::{Instant, timeout, timeout_at};

/// The next read waits this long for deliveries, which usually spares entries their wait and a second read.
const PROMPT: Duration = Duration::from_millis(20);
const FIND_TOPIC: Duration = Duration::from_secs(2);

pub struct Producers {
    usual: Producer,
    /// A failed delivery makes a producer start afresh, which would stall the healthy topics again and again.
    for_retries: Producer,
}

impl Producers {
    pub fn new(bus: &Bus, store: &Store) -> Self {
        Self { usual: bus.producer(store.clone()), for_retries: bus.producer(store.clone()) }
    }
}

pub struct Topics<'a> {
    producers: &'a Producers,
    published: &'a Published,
    states: HashMap<String, TopicState>,
    /// Each gives its topic, and whether it was prompt.
    deliveries: FuturesUnordered<BoxFuture<'a, (String, bool)>>,
}

#[derive(Default)]
struct TopicState {
    in_delivery: Vec<i64>,
    waiting: BTreeSet<i64>,
    was_slow: bool,
}

impl<'a> Topics<'a> {
    pub fn new(producers: &'a Producers, published: &'a Published) -> Self {
        Self { producers, published, states: HashMap::new(), deliveries: FuturesUnordered::new() }
    }

    pub fn in_delivery(&self) -> impl Iterator<Item = i64> {
        self.states.values().flat_map(|state| state.in_delivery.iter().copied())
    }

    pub fn waiting(&self) -> usize {
        self.states.values().map(|state| state.waiting.len()).sum()
    }

    pub fn forget_waiting(&mut self) {
        self.states.values_mut().for_each(|state| state.waiting.clear());
    }

    /// Up to `limit` ids for each topic that is free to publish them.
    pub fn next_waiting(&self, limit: usize) -> BTreeSet<i64> {
        let free = self.states.values().filter(|state| state.in_delivery.is_empty());
        free.flat_map(|state| state.waiting.iter().copied().take(limit)).collect()
    }

    /// `entries` are in the order of their ids, and have whatever still exists of `fetched`.
    pub async fn publish(&mut self, entries: Vec<OutboxEntry>, fetched: &BTreeSet<i64>) {
        for state in self.states.values_mut().filter(|state| state.in_delivery.is_empty()) {
            while state.waiting.first().is_some_and(|id| fetched.contains(id)) {
                state.waiting.pop_first();
            }
        }
        let mut batches: BTreeMap<String, Vec<OutboxEntry>> = BTreeMap::new();
        for entry in entries {
            let state = self.states.entry(entry.topic.clone()).or_default();
            if state.in_delivery.is_empty() && state.waiting.first().is_none_or(|first| entry.id < *first) {
                batches.entry(entry.topic.clone()).or_default().push(entry);
            } else if !state.in_delivery.contains(&entry.id) {
                state.waiting.insert(entry.id);
            }
        }
        for (topic, entries) in batches {
            self.states.entry(topic.clone()).or_default().in_delivery =
                entries.iter().map(|it| it.id).collect();
            self.deliveries.push(Box::pin(deliver(self.producers, self.published, topic, entries)));
        }

        let until = Instant::now() + PROMPT;
        while self.states.values().any(|state| !state.in_delivery.is_empty() && !state.was_slow) {
            if timeout_at(until, self.delivery_ends()).await.is_err() {
                self.states.values_mut().for_each(|state| state.was_slow |= !state.in_delivery.is_empty());
            }
        }
        while self.delivery_ends().now_or_never().is_some() {}
    }

    pub async fn delivery_ends(&mut self) {
        let Some((topic, was_prompt)) = self.deliveries.next().await else {
            return std::future::pending().await;
        };
        let state = self.states.entry(topic).or_default();
        state.in_delivery.clear();
        state.was_slow = !was_prompt;
    }
}

/// Returns only once Kafka has the entries.
async fn deliver(
    producers: &Producers,
    published: &Published,
    topic: String,
    entries: Vec<OutboxEntry>,
) -> (String, bool) {
    let (started, mut backoff) = (Instant::now(), Backoff::new("publish to a topic"));
    // Streams read events from PostgreSQL as soon as the topic has them, so they are numbered meanwhile. If this
    // turn then ends, only the topic lacks them, and its consumers must expect that (invariant 8).
    let are_events = Topic::named(&topic) == Some(Topic::Events);
    if are_events {
        published.add_events(&entries);
    }
    let mut producer = &producers.usual;
    while let Err(error) = send(producer, &topic, &entries).await {
        backoff.failed(&format!("{topic}: {error:#}")).await;
        producer = &producers.for_retries;
    }
    backoff.succeeded();
    if !are_events {
        published.add(&entries);
    }
    (topic, started.elapsed() < PROMPT)
}

async fn send(producer: &Producer, topic: &str, entries: &[OutboxEntry]) -> anyhow::Result<()> {
    let topic = Topic::named(topic).ok_or_else(|| anyhow::anyhow!("this release has no such topic"))?;
    let mut envelopes: Vec<Envelope<&RawValue>> = Vec::new();
    for entry in entries {
        envelopes.append(&mut serde_json::from_str(&entry.body)?);
    }
    let found = timeout(FIND_TOPIC, producer.ready(&topic)).await;
    found.map_err(|_| anyhow::anyhow!("Kafka does not have it, or does not answer"))?;
    let _hops = trace::publish(&topic, &mut envelopes);
    Ok(producer.send(&topic, &envelopes).await?)
}
