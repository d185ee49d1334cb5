//! An order's terms reach the hash, storage and the venue whole.

use crate::ledger::{order, with};
use intent_ledger_domain::{Instruction, Payload, Submission};
use serde_json::{Value, json};

fn payload(body: &Value) -> Payload {
    Submission::parse(body.to_string().as_bytes()).unwrap().payload
}

#[test]
fn the_canonical_text_is_that_of_the_first_release() {
    for (body, text) in [
        (
            order("buy"),
            r#"{"account":"main","instrument":"BTC-USD","kind":"place","order_type":"limit","post_only":false,"price":"100","quantity":"1","side":"buy","time_in_force":"gtc"}"#,
        ),
        (json!({"kind": "cancel", "target": "o"}), r#"{"kind":"cancel","target":"o"}"#),
        (
            json!({"kind": "amend", "target": "o", "expected_version": 2, "price": 1.50, "not_after": "2027-01-02T16:04:05+01:00"}),
            r#"{"expected_version":2,"kind":"amend","not_after":"2027-01-02T15:04:05Z","price":"1.5","target":"o"}"#,
        ),
    ] {
        assert_eq!(payload(&body).canonical(), text);
    }
}

#[test]
fn every_term_is_stored_and_sent() {
    let body = with(order("sell"), json!({"kind": "place", "time_in_force": "fok", "post_only": true}));
    let stored = payload(&payload(&body).canonical().parse().unwrap());
    assert_eq!(stored, payload(&body));
    assert_eq!(json!(Instruction::new(stored.action, None, None, None)), body);
}
