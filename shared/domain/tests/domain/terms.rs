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
    assert_eq!(json!(Instruction::new(stored.action, None, Some("BTC-USD".into()), None)), body);
}

#[test]
fn a_tag_is_hashed_and_stored_and_never_sent() {
    let body = with(order("buy"), json!({"tag": "quotes"}));
    assert_eq!(payload(&body).differences(&payload(&order("buy"))), ["tag"]);
    let stored = payload(&payload(&body).canonical().parse().unwrap());
    assert_eq!(stored, payload(&body));
    assert!(
        !json!(Instruction::new(stored.action, None, Some("XBT".into()), None))
            .to_string()
            .contains("quotes")
    );
}

#[test]
fn terms_that_do_not_fit_together_name_their_field() {
    let reference = "0".repeat(32);
    for (body, field) in [
        (with(order("buy"), json!({"order_type": "stop"})), "stop_price"),
        (with(order("buy"), json!({"stop_price": "99"})), "stop_price"),
        (with(order("buy"), json!({"order_type": "Stop-Limit", "stop_price": "99", "price": null})), "price"),
        (with(order("buy"), json!({"time_in_force": "gtd"})), "expires_at"),
        (with(order("buy"), json!({"expires_at": "2027-01-02T15:04:05Z"})), "expires_at"),
        (with(order("buy"), json!({"order_type": "market", "quote_quantity": "5"})), "quote_quantity"),
        (with(order("buy"), json!({"quantity": null, "quote_quantity": "5"})), "quote_quantity"),
        (
            with(order("sell"), json!({"order_type": "market", "quantity": null, "quote_quantity": 5})),
            "quote_quantity",
        ),
        (with(order("buy"), json!({"quantity": null})), "quantity"),
        (with(order("buy"), json!({"reduce_only": "yes"})), "reduce_only"),
        (with(order("buy"), json!({"tag": "é".repeat(65)})), "tag"),
        (with(order("buy"), json!({"instrument": "猫".repeat(65)})), "instrument"),
        (json!({"kind": "cancel", "target": "o", "tag": "quotes"}), "tag"),
        (json!({"kind": "cancel", "target": "o", "target_ref": reference}), "target_ref"),
        (json!({"kind": "cancel", "target_ref": "o"}), "target_ref"),
        (json!({"kind": "cancel"}), "target"),
    ] {
        let error = Submission::parse(body.to_string().as_bytes()).unwrap_err();
        assert_eq!(error.field.as_deref(), Some(field), "{body}");
    }
}
