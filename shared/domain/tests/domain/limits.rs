//! A market's limits, on an order and on the result of an amend.

use crate::ledger::{Ledger, decimal, order, with};
use chrono::TimeDelta;
use intent_ledger_domain::{Limits, ReferencePrice};
use serde_json::{Value, json};

fn ledger_with(limits: Value) -> Ledger {
    let mut ledger = Ledger::new();
    ledger.tenant.enforce_funds = false;
    let limits: Limits = serde_json::from_value(limits).unwrap();
    ledger.tenant.markets.iter_mut().for_each(|(_, market)| market.limits = limits.clone().if_any());
    ledger
}

/// The code of the refusal, or "". The reference price is 100, and `age` seconds old.
fn refusal(ledger: &mut Ledger, id: &str, body: Value, age: i64) -> String {
    let (request, tenant) = (ledger.request(id, body), ledger.tenant.id);
    let reference = ReferencePrice { price: decimal("100"), at: ledger.now - TimeDelta::seconds(age) };
    ledger.decide(|decider| {
        decider.load_reference_price(tenant, "BTC-USD".into(), reference);
        decider.answer(&request)
    });
    ledger.intent(id).progress.reason.as_ref().map(|reason| reason.code.clone()).unwrap_or_default()
}

#[test]
fn a_limit_admits_its_own_value_and_nothing_beyond_or_unbounded() {
    let (band, unpriced) = (json!({"price_band": "0.1"}), json!({"order_type": "market", "price": null}));
    let for_a_sum = |sum: u32| with(unpriced.clone(), json!({"quote_quantity": sum}));
    let stop = |price: &str| json!({"order_type": "stop", "stop_price": "50", "price": price});
    for (limits, side, changes, expected) in [
        (json!({"min_notional": "100", "max_notional": "100", "max_quantity": "1"}), "buy", json!({}), ""),
        (json!({"min_notional": "100"}), "buy", json!({"price": "99.99"}), "below_min_notional"),
        (json!({"max_notional": "100"}), "sell", json!({"price": "100.01"}), "above_max_notional"),
        (
            json!({"max_notional": "100"}),
            "sell",
            json!({"quantity": "2", "price": "0.01"}),
            "above_max_notional",
        ),
        (json!({"max_quantity": "1"}), "buy", json!({"quantity": "1.01"}), "above_max_quantity"),
        (json!({"max_quantity": "1"}), "sell", unpriced.clone(), ""),
        (json!({"max_notional": "1000"}), "sell", unpriced.clone(), "above_max_notional"),
        (json!({"min_notional": "1"}), "buy", unpriced.clone(), "below_min_notional"),
        (band.clone(), "sell", unpriced.clone(), "outside_price_band"),
        (band.clone(), "buy", json!({"price": "110"}), ""),
        (band.clone(), "buy", json!({"price": "110.01"}), "outside_price_band"),
        (band.clone(), "buy", json!({"price": "0.01"}), ""),
        (band.clone(), "sell", json!({"price": "90"}), ""),
        (band.clone(), "sell", json!({"price": "89.99"}), "outside_price_band"),
        (band.clone(), "sell", stop("45"), ""),
        (band.clone(), "sell", stop("44.99"), "outside_price_band"),
        (band.clone(), "buy", stop("110"), ""),
        (band.clone(), "buy", stop("110.01"), "outside_price_band"),
        (json!({"max_notional": "100", "max_quantity": "1"}), "buy", for_a_sum(100), ""),
        (json!({"max_notional": "100"}), "buy", for_a_sum(101), "above_max_notional"),
        (json!({"max_quantity": "1"}), "buy", for_a_sum(101), "above_max_quantity"),
    ] {
        let mut body = order(side);
        body.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        if changes.get("quote_quantity").is_some() {
            body = with(body, json!({"quantity": null, "price": null}));
        }
        assert_eq!(
            refusal(&mut ledger_with(limits.clone()), "o", body, 60),
            expected,
            "{limits} {side} {changes}"
        );
    }
    assert_eq!(refusal(&mut ledger_with(band), "o", order("buy"), 61), "no_reference_price");
    let at_any_price =
        json!({"order_type": "market", "quantity": null, "quote_quantity": "5000", "price": "9000"});
    let mut ledger = ledger_with(json!({"max_quantity": "1"}));
    assert_eq!(refusal(&mut ledger, "o", with(order("buy"), at_any_price), 61), "no_reference_price");
}

#[test]
fn an_amend_is_judged_with_the_amends_before_it_and_a_cancel_not_at_all() {
    let mut ledger = ledger_with(json!({"max_notional": "300"}));
    ledger.send("o", order("buy"));
    ledger.report(1, json!({}));
    let amend = |version: u64, changes| {
        with(json!({"kind": "amend", "target": "o", "expected_version": version}), changes)
    };

    assert_eq!(refusal(&mut ledger, "a", amend(1, json!({"quantity": "3.01"})), 0), "above_max_notional");
    assert_eq!(refusal(&mut ledger, "b", amend(1, json!({"quantity": "2"})), 0), "");
    assert_eq!(refusal(&mut ledger, "c", amend(2, json!({"price": "151"})), 0), "above_max_notional");
    assert_eq!(refusal(&mut ledger, "d", amend(2, json!({"price": "150"})), 0), "");

    ledger.tenant.markets = ledger_with(json!({"max_notional": "1", "price_band": "0.1"})).tenant.markets;
    assert_eq!(refusal(&mut ledger, "e", json!({"kind": "cancel", "target": "o"}), 61), "");
}
