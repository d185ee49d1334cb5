//! Each record has a MAC in its `mac` header, so that only this ledger's own messages count (invariant 8).

use hmac::{Hmac, KeyInit, Mac};
use protocol::topics::TopicKey;
use rdkafka::Message;
use rdkafka::message::{Header, Headers, OwnedHeaders};
use sha2::Sha256;

const HEADER: &str = "mac";

/// The headers of a record, with its MAC added. `topic` is the full name, with the ledger's prefix.
pub fn with_mac(
    key: &TopicKey,
    topic: &str,
    lane: &[u8],
    headers: OwnedHeaders,
    value: &[u8],
) -> OwnedHeaders {
    let mac = hex::encode(mac_of(key, topic, lane, headers.iter(), value).finalize().into_bytes());
    headers.insert(Header { key: HEADER, value: Some(&mac) })
}

pub(crate) fn is_authentic(key: &TopicKey, record: &impl Message) -> bool {
    let headers = || record.headers().into_iter().flat_map(Headers::iter);
    let Some(Ok(stated)) = headers().find(|it| it.key == HEADER).and_then(|it| it.value).map(hex::decode)
    else {
        return false;
    };
    let (lane, value) = (record.key().unwrap_or_default(), record.payload().unwrap_or_default());
    mac_of(key, record.topic(), lane, headers().filter(|it| it.key != HEADER), value)
        .verify_slice(&stated)
        .is_ok()
}

fn mac_of<'a>(
    key: &TopicKey,
    topic: &'a str,
    lane: &'a [u8],
    headers: impl Iterator<Item = Header<'a, &'a [u8]>>,
    value: &'a [u8],
) -> Hmac<Sha256> {
    let mut mac = Hmac::new_from_slice(&key.0).expect("HMAC takes a key of any length");
    let headers = headers.flat_map(|header| [header.key.as_bytes(), header.value.unwrap_or_default()]);
    for part in [topic.as_bytes(), lane, value].into_iter().chain(headers) {
        // With each length included, no bytes can be moved from one part to the next.
        mac.update(&(part.len() as u64).to_be_bytes());
        mac.update(part);
    }
    mac
}
