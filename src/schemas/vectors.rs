//! Test vectors for the payload hash and the ref. Stored intents depend on both, so no value here may change.

use anyhow::{Result, ensure};
use domain::{IntentId, PayloadHash, Salt, Submission};
use serde_json::{Value, json};

const SALT: &[u8; 32] = b"not a secret: for test vectors..";
const IDS: [&str; 5] = ["7f0c2b1e-5a34-4c1d-9e86-0b7d3a6f9c12", "a", "A", "batch", r#"a/b?c#d%20"e\"#];

/// Each meaning, with some of its spellings.
const MEANINGS: [(&str, &[&str]); 10] = [
    (
        "a limit order",
        &[
            r#"{"intent_id":"a","kind":"place","account":"demo","instrument":"BTC-USD","side":"buy","order_type":"limit","quantity":"0.5","price":"64000.10","time_in_force":"gtc","post_only":false}"#,
            r#"{ "price": 64000.1, "quantity": 5e-1, "order_type": "LIMIT", "side": "Buy", "instrument": "BTC-USD", "account": "demo" }"#,
            r#"{"intent_id":"b","kind":null,"account":"\u0064emo","instrument":"BTC-USD","side":"buy","order_type":"limit","quantity":"0.50","price":"6.40001E4","time_in_force":null,"not_after":null}"#,
        ],
    ),
    (
        "the same order, one tick higher",
        &[
            r#"{"account":"demo","instrument":"BTC-USD","side":"buy","order_type":"limit","quantity":"0.5","price":"64000.11"}"#,
        ],
    ),
    (
        "a market order, which is ioc by default",
        &[
            r#"{"account":"demo","instrument":"ETH-USD","side":"sell","order_type":"market","quantity":100}"#,
            r#"{"account":"demo","instrument":"ETH-USD","side":"sell","order_type":"market","quantity":"1e2","price":null,"time_in_force":"IOC"}"#,
        ],
    ),
    (
        "amounts that no float can hold",
        &[
            r#"{"account":"demo","instrument":"BTC-USD","side":"sell","order_type":"limit","quantity":"0.000000000000000001","price":"999999999999999999.999999999999999999"}"#,
            r#"{"account":"demo","instrument":"BTC-USD","side":"sell","order_type":"limit","quantity":1e-18,"price":999999999999999999.9999999999999999990}"#,
        ],
    ),
    (
        "a post-only replacement with a deadline",
        &[
            r#"{"account":"demo","instrument":"BTC-USD","side":"buy","order_type":"limit","quantity":"1","price":"63000","post_only":true,"replaces":"a","not_after":"2030-01-01T00:00:00Z"}"#,
            r#"{"account":"demo","instrument":"BTC-USD","side":"buy","order_type":"limit","quantity":"1.0","price":"63000","post_only":true,"replaces":"a","not_after":"2029-12-31T19:00:00.000-05:00"}"#,
        ],
    ),
    (
        "a cancel",
        &[r#"{"kind":"cancel","target":"a"}"#, r#"{"target":"a","kind":"CANCEL","expected_version":null}"#],
    ),
    ("a cancel at one version", &[r#"{"kind":"cancel","target":"a","expected_version":2}"#]),
    (
        "an amend, with a fraction of a second in its deadline",
        &[
            r#"{"kind":"amend","target":"a","expected_version":1,"price":"63990","not_after":"2030-01-01T00:00:00.5Z"}"#,
            r#"{"kind":"amend","target":"a","expected_version":1.0,"price":63990.00,"quantity":null,"not_after":"2030-01-01T01:00:00.500000+01:00"}"#,
        ],
    ),
    ("a cancel_all in one market", &[r#"{"kind":"cancel_all","account":"demo","instrument":"BTC-USD"}"#]),
    (
        "a cancel_all for an account whose name is not plain ASCII",
        &[
            r#"{"kind":"cancel_all","account":"Zoë \"1\"/2"}"#,
            r#"{"kind":"cancel_all","account":"Zo\u00eb \u00221\u0022\/2"}"#,
        ],
    ),
];

pub fn all() -> Result<Value> {
    let payloads: Result<Vec<_>> =
        MEANINGS.iter().map(|(meaning, spellings)| payload(meaning, spellings)).collect();
    let refs: Result<Vec<_>> = IDS.iter().map(|id| reference(id)).collect();
    Ok(json!({"payloads": payloads?, "salt_hex": hex::encode(SALT), "refs": refs?}))
}

fn payload(meaning: &str, spellings: &[&str]) -> Result<Value> {
    let canonical = |spelling: &str| Submission::parse(spelling.as_bytes()).map(|it| it.payload.canonical());
    let first = canonical(spellings[0])?;
    for spelling in spellings {
        ensure!(canonical(spelling)? == first, "the spellings of {meaning} hash differently");
    }
    Ok(
        json!({"meaning": meaning, "spellings": spellings, "payload_hash": PayloadHash::of(&first), "canonical": first}),
    )
}

fn reference(id: &str) -> Result<Value> {
    Ok(json!({"intent_id": id, "ref": Salt::new(SALT).reference(&id.parse::<IntentId>()?)}))
}
