//! An admitted cancel is pursued (invariant 10).

use crate::ledger::{Ledger, order, with};
use chrono::TimeDelta;
use intent_ledger_domain::{
    Action, Evidence, IncidentKind, IntentKey, Kind, Proof, Signal, Source, State, Task,
};
use serde_json::{Value, json};

fn live_order_with_cancel(precondition: Value) -> (Ledger, IntentKey) {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.report(1, json!({}));
    let cancel = ledger.send("c", with(json!({"kind": "cancel", "target": "o"}), precondition));
    (ledger, cancel)
}

/// The unsent cancel that the ledger has issued, with its precondition.
fn retry(ledger: &Ledger) -> Option<(IntentKey, Option<u64>)> {
    let mut issued =
        ledger.intents.values().filter(|it| it.kind == Kind::Cancel && it.id.is_none() && it.is_unsent());
    let retry = issued.next()?;
    assert!(issued.next().is_none(), "two at once");
    let Action::Cancel { expected_version, .. } = retry.payload.as_ref()?.action else { return None };
    Some((retry.key, expected_version))
}

fn send_retry(ledger: &mut Ledger) -> IntentKey {
    let (key, _) = retry(ledger).expect("another cancel is issued");
    ledger.take_permit(key);
    key
}

#[test]
fn a_fenced_cancel_is_issued_again_with_its_precondition() {
    for expected_version in [None, Some(1)] {
        let (mut ledger, cancel) = live_order_with_cancel(json!({"expected_version": expected_version}));
        ledger.fence(cancel);
        assert_eq!(ledger.intent("c").state, State::NotAcceptedFenced);
        assert_eq!(retry(&ledger).unwrap().1, expected_version);
        assert_eq!(ledger.intent("o").cancel_pursued_since(), Some(ledger.intent("c").received_at));

        send_retry(&mut ledger);
        ledger.report(2, json!({"status": "canceled"}));
        assert_eq!(ledger.intent("o").progress.canceling, None);
    }
}

#[test]
fn only_a_moot_cancel_ends_the_pursuit() {
    for (code, goes_on) in
        [("busy", true), ("unknown_target", true), ("order_closed", false), ("version_mismatch", false)]
    {
        let (mut first, cancel) = live_order_with_cancel(json!({"expected_version": 1}));
        let mut later = first.clone();
        first.reject(cancel, code);
        later.fence(cancel);
        let second = send_retry(&mut later);
        later.reject(second, code);
        later.pass(TimeDelta::seconds(1));
        assert_eq!([retry(&first).is_some(), retry(&later).is_some()], [goes_on; 2], "{code}");
    }
}

#[test]
fn the_pauses_between_retries_grow() {
    let (mut ledger, mut cancel) = live_order_with_cancel(json!({}));
    let mut pauses = Vec::new();
    for _ in 0..5 {
        ledger.reject(cancel, "busy");
        let failed_at = ledger.now;
        while retry(&ledger).is_none() {
            ledger.pass(TimeDelta::milliseconds(500));
        }
        pauses.push((ledger.now - failed_at).num_milliseconds());
        cancel = send_retry(&mut ledger);
    }
    assert_eq!(pauses, [0, 500, 1_500, 3_500, 7_500]);
}

#[test]
fn a_venue_that_cannot_fence_gets_another_cancel_after_the_answer_timeout() {
    let (mut ledger, cancel) = live_order_with_cancel(json!({}));
    ledger.venue.can_fence = false;
    ledger.signal(cancel, Signal::SendInDoubt { why: "the link broke".into() });
    assert_eq!(retry(&ledger), None);
    ledger.pass(TimeDelta::seconds(5));

    let second = send_retry(&mut ledger);
    ledger.reject(second, "order_closed");
    ledger.pass(TimeDelta::minutes(1));
    assert_eq!((ledger.intent("c").state, retry(&ledger)), (State::Unknown, None));
}

#[test]
fn abandoning_a_cancel_ends_its_pursuit_and_no_other() {
    let (mut before_verdict, cancel) = live_order_with_cancel(json!({}));
    let (mut after_verdict, mut beside_another) = (before_verdict.clone(), before_verdict.clone());

    before_verdict.abandon("c");
    before_verdict.fence(cancel);
    after_verdict.fence(cancel);
    after_verdict.abandon("c");
    for mut ledger in [before_verdict, after_verdict] {
        ledger.pass(TimeDelta::minutes(10));
        assert_eq!((retry(&ledger), &ledger.intent("o").progress.canceling), (None, &None));
    }

    let other = beside_another.send("d", json!({"kind": "cancel", "target": "o", "expected_version": 1}));
    beside_another.fence(cancel);
    beside_another.fence(other);
    beside_another.abandon("c");
    beside_another.pass(TimeDelta::seconds(1));
    assert_eq!(retry(&beside_another).unwrap().1, Some(1));
}

#[test]
fn an_applied_cancel_with_no_target_frees_nothing_until_the_fence_is_confirmed() {
    let mut ledger = Ledger::having_sent(order("buy"));
    let cancel = ledger.send("c", json!({"kind": "cancel", "target": "o"}));
    ledger.receive(&ledger.record_of(cancel, json!({})), Source::Answer);

    assert_eq!(ledger.money(), "BTC 1, USD 100 (100 held)");
    assert!(ledger.tasks.iter().any(|it| (it.intent, it.kind) == (ledger.key("o"), Task::Fence)));
}

#[test]
fn a_cancel_with_nothing_to_do_says_whether_its_target_was_ever_received() {
    let mut ledger = Ledger::new();
    ledger.submit("o", order("buy"));
    for (id, target, is_seen) in
        [("1", "o", true), ("2", "o", true), ("3", "mistyped", false), ("4", "mistyped", false)]
    {
        ledger.submit(id, json!({"kind": "cancel", "target": target}));
        assert_eq!(ledger.intent(id).progress.target_seen, Some(is_seen), "cancel {id}");
    }
}

#[test]
fn a_cancel_that_stays_unknown_at_a_venue_that_can_fence_is_followed_by_another() {
    let (mut ledger, cancel) = live_order_with_cancel(json!({}));
    ledger.signal(cancel, Signal::SendInDoubt { why: "the link broke".into() });
    ledger.pass(TimeDelta::seconds(29));
    assert_eq!(retry(&ledger), None);
    ledger.pass(TimeDelta::seconds(1));
    assert!(retry(&ledger).is_some());
}

#[test]
fn a_cancel_that_was_unsent_at_a_failover_is_issued_again() {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.report(1, json!({}));
    ledger.submit("c", json!({"kind": "cancel", "target": "o"}));
    ledger.intact = false;
    let (cancel, db) = (ledger.key("c"), ledger.db());
    ledger.intents.get_mut(&cancel).unwrap().presume_sent(&db);
    ledger.signal(cancel, Signal::HistoryLost);
    ledger.intact = true;

    ledger.fence(cancel);
    assert_eq!((ledger.intent("c").state, retry(&ledger).is_some()), (State::NotAcceptedFenced, true));
}

#[test]
fn a_closing_record_about_something_else_does_not_end_the_pursuit() {
    let (mut ledger, cancel) = live_order_with_cancel(json!({}));
    ledger.report(2, json!({"status": "canceled", "account": "other"}));
    ledger.fence(cancel);
    assert_eq!(retry(&ledger), None);
    ledger.report(2, json!({}));
    assert!(retry(&ledger).is_some());
}

#[test]
fn a_rejection_does_not_overrule_the_attested_fence_of_a_cancel() {
    let (mut ledger, cancel) = live_order_with_cancel(json!({}));
    let fence = Evidence { venue: "north".into(), journal: 1, source: Source::Attested, proof: Proof::Fence };
    ledger.signal(cancel, Signal::SendInDoubt { why: "timeout".into() });
    ledger.signal(cancel, Signal::Evidence(fence));

    ledger.reject(cancel, "order_closed");

    assert_eq!(ledger.intent("c").state, State::NotAcceptedFenced);
    assert!(!ledger.has_incident(IncidentKind::VerdictOverruled));
}
