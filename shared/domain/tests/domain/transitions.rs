//! The table of transitions, stated from the other side: what may not happen (invariants 3 and 4).

use crate::ledger::{Ledger, START, order};
use intent_ledger_domain::State::*;
use intent_ledger_domain::{Cause, Intent, Permit, Source, State};

/// Every legal transition of an order: whether it has a permit, from, to, and the cause.
fn legal() -> Vec<(bool, State, State, Cause)> {
    use Cause::*;
    let order = Ledger::having_sent(order("buy")).intent("o").clone();
    let causes =
        [Claim, NeverSent, NoAnswer, HistoryLost, OrdersClosed, Fence(Source::Query), Record(Source::Feed)];
    let mut legal = Vec::new();
    for (has_permit, from) in [false, true].into_iter().flat_map(|it| State::ALL.map(|from| (it, from))) {
        let permit = has_permit.then_some(Permit { at: START, journal: Some(1) });
        let intent = Intent { state: from, permit, ..order.clone() };
        for (to, cause) in State::ALL.into_iter().flat_map(|to| causes.map(|cause| (to, cause))) {
            legal.extend(intent.may_move_to(to, cause).then_some((has_permit, from, to, cause)));
        }
    }
    legal
}

#[test]
fn an_order_that_may_have_been_sent_gets_a_verdict_only_from_the_venue() {
    for (has_permit, from, to, cause) in legal() {
        if has_permit && !to.is_unsettled() {
            assert!(matches!(cause, Cause::Record(_) | Cause::Fence(_)), "{from} to {to} for {cause:?}");
        }
    }
}

#[test]
fn nothing_returns_to_where_it_could_be_sent() {
    for (has_permit, from, to, cause) in legal() {
        assert!(!to.is_in_transit() || (from.is_in_transit() && !has_permit), "{from} to {to} for {cause:?}");
    }
}

#[test]
fn only_a_record_changes_a_verdict() {
    for (_, from, to, cause) in legal() {
        assert!(from.is_unsettled() || matches!(cause, Cause::Record(_)), "{from} to {to} for {cause:?}");
    }
}

#[test]
fn each_of_the_ledgers_own_states_has_these_ways_in() {
    let ways_into =
        |state| Vec::from_iter(legal().into_iter().filter(|it| it.2 == state).map(|it| (it.0, it.1)));
    assert_eq!(ways_into(RejectedPreDispatch), [(false, Received), (false, Dispatching)]);
    assert_eq!(ways_into(NotAcceptedFenced), [(true, Received), (true, Dispatching), (true, Unknown)]);
    assert_eq!(
        ways_into(Unknown),
        [(true, Received), (true, Received), (true, Dispatching), (true, Dispatching)]
    );
}
