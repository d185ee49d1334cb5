use crate::support::*;
use intent_ledger_reference_venue::engine::{Engine, Member, Rules};
use protocol::venue::Outcome;
use serde_json::json;

#[test]
fn the_outcome_is_the_first_that_fits() {
    let mut market = Market::new();
    let first = with(order(1, "buy", "1", "100"), json!({"claim_epoch": 2}));
    market.send(first.clone());
    market.0.fence(MEMBER, "acme", reference(2));
    let other_hash = "cd".repeat(32);
    for (changes, outcome) in [
        (json!({"generation": "old", "ref": reference(2)}), Outcome::Void),
        (json!({"ref": reference(2), "claim_epoch": 9}), Outcome::Fenced),
        (json!({"payload_hash": other_hash, "claim_epoch": 1}), Outcome::Conflict),
        (json!({"claim_epoch": 1}), Outcome::StaleEpoch),
        (json!({}), Outcome::Duplicate),
        (json!({"claim_epoch": 3}), Outcome::Duplicate),
    ] {
        let answer = market.answer(with(first.clone(), changes));
        let record = (!matches!(outcome, Outcome::Void | Outcome::Fenced)).then(|| market.record(1));
        assert_eq!((answer.outcome, answer.record), (outcome, record));
    }
    assert_eq!(market.feed().len(), 1);
    assert_eq!(market.send(with(first, json!({"tenant": "globex"}))), "live v1 0 for 0");
}

#[test]
fn a_fence_finds_what_has_arrived_and_a_cancel_fences_what_has_not() {
    let mut market = Market::new();
    market.send(order(1, "buy", "1", "100"));
    assert_eq!(market.0.fence(MEMBER, "acme", reference(1)).outcome, Outcome::Found);
    assert_eq!(market.0.query(MEMBER, "acme", reference(2)).outcome, Outcome::NotFound);
    assert_eq!(market.send(cancel(3, 2)), "applied");
    assert_eq!(market.record(3).target, None);
    assert_eq!(market.0.query(MEMBER, "acme", reference(2)).outcome, Outcome::Fenced);
    assert_eq!(market.answer(order(2, "buy", "1", "100")).outcome, Outcome::Fenced);

    market.0.rules.no_fence = true;
    assert_eq!(market.send(cancel(5, 4)), "rejected unknown_target");
    assert_eq!(market.send(order(4, "buy", "1", "100")), "live v1 0 for 0");
}

#[test]
fn a_generation_voids_only_its_own_members_earlier_ones() {
    let mut market = Market::new();
    let under = |generation: &str| with(order(1, "buy", "1", "100"), json!({"generation": generation}));
    let of_a_lost_journal = Engine::new("lost", Rules::default()).new_generation(MEMBER);
    let old = market.0.new_generation(MEMBER);
    assert_eq!(market.answer(under(&of_a_lost_journal)).outcome, Outcome::Void);
    let current = market.0.new_generation(MEMBER);
    market.0.new_generation(Member(2));
    assert_eq!(market.answer(under(&old)).outcome, Outcome::Void);
    assert_eq!(market.0.query(MEMBER, "acme", reference(1)).outcome, Outcome::NotFound);
    assert_eq!(market.answer(under(&current)).outcome, Outcome::Accepted);
}

#[test]
fn a_deadline_stops_orders_and_amends_but_not_cancels() {
    let mut market = Market::new();
    let late = |command| with(command, json!({"not_after": "1969-12-31T23:59:59Z"}));
    market.send(order(1, "buy", "1", "100"));
    assert_eq!(market.send(late(order(2, "buy", "1", "100"))), "rejected expired");
    assert_eq!(market.send(late(amend(3, 1, 1, json!({"price": "99"})))), "rejected expired");
    assert_eq!(market.send(late(cancel(4, 1))), "applied");
    assert_eq!(market.gist(1), "canceled v2 0 for 0");
}

#[test]
fn a_faulty_venue_breaks_the_rule_that_it_is_told_to() {
    let rules =
        Rules { no_dedup: true, ignore_fences: true, ignore_expected_version: true, ..Rules::default() };
    let mut market = Market::with(rules);
    assert_eq!(market.0.fence(MEMBER, "acme", reference(1)).outcome, Outcome::Fenced);
    market.send(order(1, "buy", "1", "100"));
    market.send(order(1, "buy", "1", "100"));
    assert_eq!(market.0.orders(MEMBER).count(), 2);
    assert_eq!(market.send(amend(2, 1, 7, json!({"price": "99"}))), "applied");
}
