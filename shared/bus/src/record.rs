//! The format of a Kafka record.
//!
//! The value is a JSON array of messages, because a record costs far more than a message in it.
//! The key is the first message's lane, in decimal. The `claim_epoch` header holds for every message.
//! Each sampled message adds four headers: `index`, its place in the array, then `traceparent`, `tenant`
//! and `ref`. The last header is the [`mac`](crate::mac).

use protocol::topics::{Envelope, Topic, Trace};
use rdkafka::Message;
use rdkafka::message::{Header, Headers, OwnedHeaders};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

/// A record takes no further message past this size.
const PACKED_BYTES: usize = 128 * 1024;
/// Leaves room for headers under the broker's limit of 1 MB.
const MAX_MESSAGE_BYTES: usize = 960_000;
const MAX_TENANT_BYTES: usize = 63;

const CLAIM_EPOCH: &str = "claim_epoch";
const INDEX: &str = "index";
const TRACEPARENT: &str = "traceparent";
const TENANT: &str = "tenant";
const REF: &str = "ref";

pub struct Record<'a> {
    pub partition: i32,
    pub key: String,
    pub value: Vec<u8>,
    claim_epoch: Option<u32>,
    messages: usize,
    traces: Vec<(usize, &'a Trace)>,
}

impl<'a> Record<'a> {
    pub fn headers(&self) -> OwnedHeaders {
        let mut headers = Vec::from_iter(self.claim_epoch.map(|epoch| (CLAIM_EPOCH, epoch.to_string())));
        for (index, Trace { traceparent, tenant, reference }) in &self.traces {
            headers.extend([
                (INDEX, index.to_string()),
                (TRACEPARENT, traceparent.clone()),
                (TENANT, tenant.clone()),
                (REF, reference.to_string()),
            ]);
        }
        let add =
            |all: OwnedHeaders, (key, value): &(&str, String)| all.insert(Header { key, value: Some(value) });
        headers.iter().fold(OwnedHeaders::new_with_capacity(headers.len()), add)
    }

    fn has_room_for<T>(&self, envelope: &Envelope<T>, message: &[u8]) -> bool {
        self.claim_epoch == envelope.claim_epoch && self.value.len() + message.len() < PACKED_BYTES
    }

    fn append(&mut self, message: &[u8], trace: Option<&'a Trace>) {
        self.traces.extend(trace.map(|trace| (self.messages, trace)));
        self.messages += 1;
        let separator = if self.value.pop().is_some() { b',' } else { b'[' };
        self.value.push(separator);
        self.value.extend_from_slice(message);
        self.value.push(b']');
    }
}

/// Few records, which keep the order of the batch within each partition.
pub fn pack<'a, T: Serialize>(topic: &Topic, batch: &'a [Envelope<T>], partitions: i32) -> Vec<Record<'a>> {
    let mut by_partition = BTreeMap::<i32, Vec<Record>>::new();
    let mut message = Vec::new();
    for envelope in batch {
        message.clear();
        if serde_json::to_writer(&mut message, &envelope.message).is_err()
            || message.len() > MAX_MESSAGE_BYTES
        {
            dropped(topic, 1, "a message is too large for Kafka, or has no JSON form");
            continue;
        }
        let partition = i64::from(envelope.lane).rem_euclid(partitions.into()) as i32;
        let records = by_partition.entry(partition).or_default();
        if !records.last().is_some_and(|last| last.has_room_for(envelope, &message)) {
            let Envelope { lane, claim_epoch, .. } = *envelope;
            records.push(Record {
                partition,
                key: lane.to_string(),
                value: Vec::new(),
                claim_epoch,
                messages: 0,
                traces: Vec::new(),
            });
        }
        records.last_mut().expect("one was just made").append(&message, envelope.trace.as_ref());
    }
    by_partition.into_values().flatten().collect()
}

/// Adds the readable messages of a record to `batch`, and drops the others.
pub fn unpack<T: DeserializeOwned>(topic: &Topic, record: &impl Message, batch: &mut Vec<Envelope<T>>) {
    let headers = |name| {
        let named =
            record.headers().into_iter().flat_map(Headers::iter).filter(move |header| header.key == name);
        named.map(|header| String::from_utf8_lossy(header.value.unwrap_or_default()))
    };
    let Ok(claim_epoch) = headers(CLAIM_EPOCH).next().map(|epoch| epoch.parse()).transpose() else {
        return dropped(topic, 1, "a record's claim_epoch is not a number");
    };
    let groups = headers(INDEX).zip(headers(TRACEPARENT)).zip(headers(TENANT).zip(headers(REF)));
    let mut traces =
        BTreeMap::<usize, _>::from_iter(groups.filter_map(|((index, traceparent), (tenant, reference))| {
            // A trace is copied to the next topic, where a huge one would sink its whole record.
            if !runtime::trace::is_valid(&traceparent) || tenant.len() > MAX_TENANT_BYTES {
                return None;
            }
            let trace = Trace {
                traceparent: traceparent.into(),
                tenant: tenant.into(),
                reference: reference.parse().ok()?,
            };
            Some((index.parse().ok()?, trace))
        }));
    let lane = record.key().and_then(|key| str::from_utf8(key).ok()?.parse().ok());
    let lane = lane.unwrap_or(record.partition().unsigned_abs());
    let messages = messages(topic, record.payload().unwrap_or_default());
    batch.extend(messages.into_iter().enumerate().map(|(index, message)| Envelope {
        lane,
        claim_epoch,
        trace: traces.remove(&index),
        message,
    }));
}

fn messages<T: DeserializeOwned>(topic: &Topic, value: &[u8]) -> Vec<T> {
    if let Ok(messages) = serde_json::from_slice(value) {
        return messages;
    }
    let Ok(items) = serde_json::from_slice::<Vec<&RawValue>>(value) else {
        dropped(topic, 1, "a record is not a JSON array");
        return Vec::new();
    };
    let messages: Vec<T> = items.iter().filter_map(|item| serde_json::from_str(item.get()).ok()).collect();
    dropped(topic, items.len() - messages.len(), "a message does not fit the topic's schema");
    messages
}

/// Never says what was dropped: a stranger's record could hold anything.
pub fn dropped(topic: &Topic, count: usize, why: &'static str) {
    dropped_counter(topic).increment(count as u64);
    tracing::error!(%topic, count, "dropped: {why}");
}

pub fn dropped_counter(topic: &Topic) -> metrics::Counter {
    metrics::counter!("ledger_bus_dropped_total", "topic" => topic.to_string())
}
