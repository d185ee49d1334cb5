//! What each kind of record does to an order and its money (invariants 6, 7 and 12).

use crate::ledger::{Ledger, START, order, traded, with};
use chrono::TimeDelta;
use intent_ledger_domain::IncidentKind::{OrderAdopted, RecordConflict, VerdictOverruled};
use intent_ledger_domain::State::*;
use intent_ledger_domain::{Record, Reply, Salt, Source, State};
use serde_json::{Value, json};

const UNTOUCHED: &str = "BTC 1, USD 100";
const ALL_HELD: &str = "BTC 1, USD 100 (100 held)";
const BOUGHT: &str = "BTC 2";
const CONFLICT: bool = true;
const QUIET: bool = false;

fn filled(fields: Value) -> Value {
    with(traded("1", "100"), fields)
}

/// Gives the order these versions forwards, and then a fresh order the same ones backwards.
#[track_caller]
fn check(side: &str, versions: &[Value], state: State, money: &str, has_conflict: bool) {
    let numbered = Vec::from_iter((1..).zip(versions));
    for arrivals in [numbered.clone(), numbered.into_iter().rev().collect()] {
        let mut ledger = Ledger::having_sent(order(side));
        for (version, fields) in &arrivals {
            ledger.report(*version, (*fields).clone());
        }
        let seen = (ledger.intent("o").state, ledger.money(), ledger.has_incident(RecordConflict));
        assert_eq!(seen, (state, money.into(), has_conflict), "{arrivals:#?}\n{:#?}", ledger.incidents);
    }
}

#[test]
fn a_record_that_names_anything_else_moves_no_money_and_keeps_the_hold() {
    for wrong in [
        json!({"instrument": "XXBT-ZUSD"}),
        json!({"instrument": "btc-usd"}),
        json!({"instrument": "BTCUSD"}),
        json!({"instrument": "ETH-USD"}),
        json!({"account": "other"}),
        json!({"side": "sell"}),
    ] {
        check("buy", std::slice::from_ref(&wrong), VenueConfirmedLive, ALL_HELD, CONFLICT);
        check("buy", &[filled(wrong.clone())], VenueConfirmedFilled, ALL_HELD, CONFLICT);
        check(
            "buy",
            &[json!({"status": "canceled"}), filled(wrong.clone())],
            VenueConfirmedFilled,
            ALL_HELD,
            CONFLICT,
        );
        check(
            "buy",
            &[traded("0.4", "100"), filled(wrong.clone())],
            VenueConfirmedFilled,
            "BTC 1.4, USD 60 (60 held)",
            CONFLICT,
        );
        check("buy", &[wrong, filled(json!({}))], VenueConfirmedFilled, BOUGHT, CONFLICT);
    }
    check("buy", &[json!({"kind": "cancel", "status": "applied"})], Dispatching, ALL_HELD, CONFLICT);
}

#[test]
fn no_less_than_its_fills_cost_is_debited() {
    let second_half = |notional: &str| {
        filled(
            json!({"filled_notional": notional, "last_fill": {"fill_id": "T2", "quantity": "0.5", "price": "100"}}),
        )
    };
    for (versions, money, has_conflict) in [
        (vec![filled(json!({"filled_notional": "0"}))], BOUGHT, CONFLICT),
        (vec![filled(json!({"filled_notional": "0", "last_fill": null}))], BOUGHT, CONFLICT),
        (vec![filled(json!({"filled_notional": "-100"}))], BOUGHT, CONFLICT),
        (vec![traded("0.5", "100"), second_half("50")], BOUGHT, CONFLICT),
        (vec![traded("0.5", "100"), second_half("60")], BOUGHT, CONFLICT),
        (vec![traded("1", "5000")], "BTC 2, USD -4900", CONFLICT),
        (vec![with(traded("1", "5000"), json!({"filled_notional": "100"}))], "BTC 2, USD -4900", CONFLICT),
        (vec![with(traded("1.5", "100"), json!({"status": "filled"}))], "BTC 2.5, USD -50", CONFLICT),
        (
            vec![with(traded("1", "5000"), json!({"quantity": "0.02", "price": "5000"}))],
            "BTC 2, USD -4900",
            CONFLICT,
        ),
        (vec![json!({"status": "filled"})], ALL_HELD, CONFLICT),
        (vec![traded("1", "99")], "BTC 2, USD 1", QUIET),
        (vec![traded("1", "-0.4")], "BTC 2, USD 100.4", QUIET),
        (vec![with(traded("1", "12.344"), json!({"filled_notional": "12.34"}))], "BTC 2, USD 87.66", QUIET),
    ] {
        check("buy", &versions, VenueConfirmedFilled, money, has_conflict);
    }
    let uncounted = filled(json!({"status": "canceled", "filled_quantity": "0", "filled_notional": "0"}));
    check("buy", &[uncounted], VenueConfirmedCanceled, ALL_HELD, CONFLICT);
}

#[test]
fn no_more_than_its_fills_brought_is_credited() {
    check("sell", &[traded("1", "120")], VenueConfirmedFilled, "USD 220", QUIET);
    check("sell", &[traded("1", "50")], VenueConfirmedFilled, "USD 150", CONFLICT);
    check(
        "sell",
        &[filled(json!({"filled_notional": "1000000"}))],
        VenueConfirmedFilled,
        "USD 200",
        CONFLICT,
    );
    check(
        "sell",
        &[json!({"filled_notional": "500"})],
        VenueConfirmedLive,
        "BTC 1 (1 held), USD 100",
        CONFLICT,
    );
}

#[test]
fn fees_that_are_left_out_stay_and_an_empty_object_means_none() {
    let fees = |fees: Value| filled(json!({"fees": fees}));
    for (versions, money, has_conflict) in [
        (vec![fees(json!({"USD": "30"})), fees(Value::Null)], "BTC 2, USD -30", QUIET),
        (vec![fees(json!({"USD": "30"})), fees(json!({}))], BOUGHT, QUIET),
        (
            vec![fees(json!({"USD": "30"})), fees(json!({"USD": "31"})), fees(Value::Null)],
            "BTC 2, USD -31",
            QUIET,
        ),
        (vec![fees(json!({"usd": "30"}))], "BTC 2, USD -30", QUIET),
        (vec![fees(json!({"BNB": "1"}))], "BNB -1, BTC 2", QUIET),
        (vec![fees(json!({"USD": "-0.02"}))], "BTC 2, USD 0.02", QUIET),
        (vec![fees(json!({"USD": "-100"}))], BOUGHT, CONFLICT),
        (vec![fees(json!({"ETH": "-1"}))], BOUGHT, CONFLICT),
    ] {
        check("buy", &versions, VenueConfirmedFilled, money, has_conflict);
    }
}

#[test]
fn only_an_amend_a_trim_or_a_split_changes_the_terms() {
    for (terms, money, has_conflict) in [
        (json!({"quantity": "0.5"}), "BTC 1, USD 100 (50 held)", QUIET),
        (json!({"quantity": "2", "price": "50"}), ALL_HELD, QUIET),
        (json!({"quantity": "0.1", "price": "1000"}), ALL_HELD, QUIET),
        (json!({"quantity": null, "price": "", "side": null}), ALL_HELD, QUIET),
        (json!({"quantity": "0"}), ALL_HELD, CONFLICT),
        (json!({"quantity": "-1"}), ALL_HELD, CONFLICT),
        (json!({"price": "0"}), ALL_HELD, CONFLICT),
        (json!({"price": "1"}), ALL_HELD, CONFLICT),
        (json!({"quantity": "2", "price": "0.01"}), "BTC 1, USD 100 (200 held)", CONFLICT),
        (json!({"price": "150"}), "BTC 1, USD 100 (150 held)", CONFLICT),
    ] {
        check("buy", &[json!({}), terms], VenueConfirmedLive, money, has_conflict);
    }
}

#[test]
fn a_quantity_that_the_fills_have_reached_is_no_trim_of_an_open_order() {
    let remaining = with(traded("0.7", "100"), json!({"quantity": "0.3"}));
    check("buy", &[remaining], VenueConfirmedPartial, "BTC 1.7, USD 30 (30 held)", CONFLICT);
}

#[test]
fn an_attestation_does_not_credit_what_a_dispute_withheld() {
    let rejected = json!({"status": "rejected", "reason": {"code": "risk"}});
    for (side, wrong, attested, money) in [
        ("buy", filled(json!({"fees": {"USD": "-100"}})), filled(json!({})), BOUGHT),
        ("sell", json!({"filled_notional": "500"}), with(rejected, json!({"version": 2})), UNTOUCHED),
    ] {
        let mut ledger = Ledger::having_sent(order(side));
        ledger.report(1, wrong);
        ledger.receive(&ledger.record_of(ledger.key("o"), attested), Source::Attested);
        assert_eq!((ledger.money().as_str(), ledger.intent("o").is_disputed()), (money, false));
    }
}

#[test]
fn an_amend_to_a_lower_price_frees_nothing_while_fills_may_be_unbooked() {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.report(1, with(traded("0.5", "100"), json!({"account": "other"})));
    let amend =
        ledger.send("a", json!({"kind": "amend", "target": "o", "expected_version": 1, "price": "50"}));
    ledger.receive(&ledger.record_of(amend, json!({})), Source::Answer);
    assert_eq!(ledger.money(), ALL_HELD);
}

#[test]
fn a_disputed_rejection_cannot_be_replaced() {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.report(1, json!({"status": "rejected", "account": "other"}));
    ledger.submit("again", with(order("sell"), json!({"replaces": "o"})));
    assert_eq!(ledger.intent("again").progress.reason.as_ref().unwrap().code, "not_replaceable");
}

#[test]
fn an_amend_explains_its_terms_only_if_it_is_applied() {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.report(1, json!({}));
    let amend =
        ledger.send("a", json!({"kind": "amend", "target": "o", "expected_version": 1, "price": "50"}));
    let (mut fenced, mut without_target) = (ledger.clone(), ledger.clone());

    ledger.report(2, json!({"price": "50"}));
    ledger.receive(&ledger.record_of(amend, json!({})), Source::Feed);
    ledger.report(3, with(traded("0.5", "50"), json!({"price": "50"})));
    assert_eq!((ledger.money().as_str(), &ledger.incidents[..]), ("BTC 1.5, USD 75 (25 held)", &[][..]));

    fenced.report(2, json!({"price": "50"}));
    fenced.fence(amend);
    assert_eq!((fenced.money().as_str(), fenced.has_incident(RecordConflict)), (ALL_HELD, true));

    without_target.receive(&without_target.record_of(amend, json!({})), Source::Answer);
    assert_eq!(without_target.money(), ALL_HELD);
    without_target.report(2, json!({"price": "50"}));
    assert_eq!(
        (without_target.money().as_str(), &without_target.incidents[..]),
        ("BTC 1, USD 100 (50 held)", &[][..])
    );
}

#[test]
fn a_rejection_after_the_acknowledgment_closes_the_order() {
    let rejected = json!({"status": "rejected", "reason": {"code": "risk"}});
    check("buy", &[json!({}), rejected.clone()], VenueRejected, UNTOUCHED, QUIET);
    check("buy", &[traded("0.4", "100"), rejected.clone()], VenueConfirmedCanceled, "BTC 1.4, USD 60", QUIET);
    check(
        "buy",
        &[json!({}), with(traded("0.4", "100"), rejected.clone())],
        VenueConfirmedCanceled,
        "BTC 1.4, USD 60",
        QUIET,
    );

    let (charged, no_fees) = (json!({"fees": {"USD": "30"}}), json!({"fees": {}}));
    let versions = [with(traded("0.4", "100"), charged), with(rejected.clone(), no_fees)];
    check("buy", &versions, VenueConfirmedCanceled, "BTC 1.4, USD 30", QUIET);

    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.report(2, rejected);
    assert_eq!(ledger.intent("o").progress.reason.as_ref().unwrap().code, "risk");
    ledger.report(1, traded("0.4", "100"));
    assert!(ledger.has_incident(VerdictOverruled));
}

#[test]
fn a_bust_takes_a_trade_back_even_if_the_record_still_names_the_fill() {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.report(1, traded("1", "100"));
    ledger.report(2, filled(json!({"status": "canceled", "filled_quantity": "0", "filled_notional": "0"})));
    assert_eq!((ledger.money().as_str(), &ledger.incidents[..]), (UNTOUCHED, &[][..]));
}

#[test]
fn a_canceled_order_keeps_the_venues_reason() {
    for (fields, code) in [
        (json!({"status": "canceled", "reason": {"code": "self_trade"}}), "self_trade"),
        (json!({"status": "expired"}), "expired"),
    ] {
        let mut ledger = Ledger::having_sent(order("buy"));
        ledger.report(1, fields);
        ledger.report(2, json!({"status": "canceled"}));
        let order = ledger.intent("o");
        assert_eq!(
            (order.state, order.progress.reason.as_ref().unwrap().code.as_str()),
            (VenueConfirmedCanceled, code)
        );
    }
}

#[test]
fn a_matching_record_or_an_attestation_ends_a_dispute_on_a_closed_order() {
    for source in [Source::Query, Source::Attested] {
        for wrong in [json!({"instrument": "XXBT-ZUSD"}), json!({"filled_notional": "0"})] {
            let mut ledger = Ledger::having_sent(order("buy"));
            let right = with(traded("0.4", "90"), json!({"status": "canceled"}));
            ledger.report(1, with(right.clone(), wrong.clone()));
            assert!(ledger.intent("o").is_disputed() && ledger.intent("o").hold.is_positive());

            ledger.receive(&ledger.record_of(ledger.key("o"), right.clone()), source);
            assert_eq!(ledger.money(), "BTC 1.4, USD 64");
            ledger.report(1, with(right, wrong));
            assert_eq!(ledger.money(), "BTC 1.4, USD 64", "the wrong record came again");
        }
    }
}

#[test]
fn other_content_under_another_hash_has_the_last_word() {
    let other = |fields| with(filled(json!({"payload_hash": "ab".repeat(32)})), fields);
    check("buy", &[other(json!({"instrument": "ETH-USD"}))], VenueConfirmedFilled, "BTC 1, ETH 1", CONFLICT);
    check(
        "buy",
        &[other(json!({"account": "x"}))],
        VenueConfirmedFilled,
        "*BTC 1, *USD -100, BTC 1, USD 100",
        CONFLICT,
    );
    check("buy", &[other(json!({"instrument": "XXBT-ZUSD"}))], VenueConfirmedFilled, ALL_HELD, CONFLICT);
}

/// The record of an order that the ledger has no row for.
fn unknown_order(fields: Value) -> Value {
    let sender = Ledger::having_sent(order("buy"));
    sender.record_of(sender.key("o"), fields)
}

#[test]
fn the_venues_own_order_moves_money_only_in_a_market_of_the_tenant() {
    for (instrument, money) in [("BTC-USD", BOUGHT), ("BTC-USD-PERP", UNTOUCHED), ("BTC/USD", UNTOUCHED)] {
        let mut ledger = Ledger::new();
        let own = filled(json!({"instrument": instrument}));
        ledger.receive(&with(unknown_order(own), json!({"payload_hash": null})), Source::Feed);
        assert_eq!((ledger.money().as_str(), ledger.has_incident(OrderAdopted)), (money, true));
    }
}

#[test]
fn an_adopted_order_is_held_to_its_first_record() {
    let mut ledger = Ledger::new();
    ledger.receive(&unknown_order(json!({})), Source::Feed);
    ledger.receive(&unknown_order(json!({"version": 2, "price": "1"})), Source::Feed);
    assert_eq!((ledger.money().as_str(), ledger.has_incident(RecordConflict)), (ALL_HELD, true));
}

#[test]
fn a_record_of_what_the_ledger_did_not_send_proves_lost_history() {
    let (ours, venues_own) =
        (unknown_order(json!({})), with(unknown_order(json!({})), json!({"payload_hash": null})));
    type Before = fn(&mut Ledger);
    let restart: Before = |ledger| ledger.boot = START + TimeDelta::seconds(1);
    let cases: [(Before, &Value, bool); 5] = [
        (|_| {}, &ours, false),
        (restart, &ours, true),
        (restart, &venues_own, false),
        (|ledger| drop(ledger.submit("o", order("buy"))), &ours, true),
        (|ledger| drop(ledger.abandon("o")), &ours, true),
    ];
    for (number, (before, record, is_lost)) in cases.into_iter().enumerate() {
        let mut ledger = Ledger::new();
        before(&mut ledger);
        ledger.receive(record, Source::Feed);
        assert_eq!((!ledger.intact, ledger.money().as_str()), (is_lost, ALL_HELD), "case {number}");
    }
}

#[test]
fn a_request_of_a_tenant_that_a_restore_has_taken_away_gets_no_verdict() {
    let mut ledger = Ledger::new();
    let request = ledger.request("o", order("buy"));
    // First another tenant has its number, and then none has.
    ledger.tenant.salt = Salt::new(b"another");
    for _ in 0..2 {
        assert_eq!(ledger.decide(|decider| decider.answer(&request)), Reply::Paused);
        ledger.tenant.id.0 += 1;
    }
    assert!(ledger.intents.is_empty());
}

#[test]
fn an_attested_rejection_is_unusual_only_if_it_takes_back_a_trade() {
    let mut ledger = Ledger::having_sent(order("buy"));
    let key = ledger.key("o");
    let warnings = |ledger: &mut Ledger, version: u64| {
        let rejection = ledger.record_of(key, json!({"status": "rejected", "version": version}));
        let rejection = Record::parse(&rejection.to_string()).unwrap();
        ledger.decide(|decider| decider.unusual_figures(key, &rejection))
    };

    ledger.report(1, traded("0.4", "100"));
    assert_eq!(warnings(&mut ledger, 2), [""; 0]);

    let attested = ledger.record_of(key, with(traded("0.5", "100"), json!({"version": 2})));
    ledger.receive(&attested, Source::Attested);
    assert_eq!(warnings(&mut ledger, 3), [""; 0]);
    assert_eq!(warnings(&mut ledger, 2), ["It fills 0, and so takes back part of the 0.5 booked."]);
}
