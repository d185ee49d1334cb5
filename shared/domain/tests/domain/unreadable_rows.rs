//! A row that this release cannot read is never taken for an unseen one, and holds up nothing else.

use crate::ledger::{Ledger, order, with};
use intent_ledger_domain::{IncidentKind, Reply, State};
use serde_json::json;

fn with_unreadable_order() -> Ledger {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.unreadable.push(ledger.key("o"));
    ledger
}

#[test]
fn a_request_that_needs_the_row_gets_no_verdict() {
    let mut ledger = with_unreadable_order();
    assert_eq!(ledger.abandon("o"), Reply::Paused);
    for (id, body, reply) in [
        ("o", order("buy"), Reply::Paused),
        ("c", json!({"kind": "cancel", "target": "o"}), Reply::Paused),
        ("a", json!({"kind": "amend", "target": "o", "expected_version": 1, "price": "1"}), Reply::Paused),
        ("r", with(order("sell"), json!({"replaces": "o"})), Reply::Paused),
        ("other", order("sell"), Reply::Recorded),
    ] {
        assert_eq!(ledger.submit(id, body), reply, "{id}");
    }
    assert_eq!(ledger.intents.len(), 2);
}

#[test]
fn its_record_is_set_aside_and_not_adopted() {
    let mut ledger = with_unreadable_order();
    ledger.report(1, json!({"status": "canceled"}));
    let kinds = Vec::from_iter(ledger.incidents.iter().map(|incident| incident.kind));
    assert_eq!(kinds, [IncidentKind::RecordUnreadable]);
    assert_eq!(
        (ledger.intent("o").state, ledger.money().as_str()),
        (State::Dispatching, "BTC 1, USD 100 (100 held)")
    );
}

#[test]
fn a_record_that_cannot_be_checked_during_a_resync_counts_as_lost_history() {
    let mut ledger = with_unreadable_order();
    ledger.boot += chrono::TimeDelta::seconds(1);
    ledger.report(1, json!({}));
    assert!(!ledger.intact);
}
