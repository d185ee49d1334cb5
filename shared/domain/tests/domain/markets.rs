//! A market's symbol and contract, and the orders that a venue must have declared.

use crate::ledger::{Ledger, order, traded, with};
use chrono::TimeDelta;
use intent_ledger_domain::{Contract, IncidentKind, Market, State};
use serde_json::json;

fn change_market(ledger: &mut Ledger, change: impl Fn(&mut Market)) {
    let mut markets = ledger.tenant.markets.clone().into_map();
    markets.get_mut("BTC-USD").into_iter().for_each(change);
    ledger.tenant.markets = markets.into_iter().collect();
}

#[test]
fn a_bust_is_booked_under_the_contract_that_the_order_was_admitted_under() {
    let mut ledger = Ledger::having_sent(order("buy"));
    ledger.report(1, traded("1", "100"));
    change_market(&mut ledger, |market| {
        let other = Contract { multiplier: 100.into(), ..Contract::spot("XBT", "EUR") };
        market.earlier_contracts.push(std::mem::replace(&mut market.contract, other));
    });

    ledger.report(2, json!({"status": "canceled"}));

    assert_eq!(ledger.money(), "BTC 1, USD 100");
    ledger.submit("later", order("buy"));
    assert!(ledger.intent("later").progress.reason.as_ref().unwrap().message.contains("10000 EUR"));
}

#[test]
fn a_record_must_have_the_markets_symbol_and_not_its_name() {
    let mut ledger = Ledger::having_sent(order("buy"));
    change_market(&mut ledger, |market| market.symbol = Some("XBTUSD".into()));

    ledger.report(1, traded("1", "100"));
    assert_eq!(ledger.money(), "BTC 1, USD 100 (100 held)");
    ledger.report(2, with(traded("1", "100"), json!({"instrument": "XBTUSD"})));
    assert_eq!(ledger.money(), "BTC 2");
}

#[test]
fn an_order_for_a_sum_holds_what_is_left_of_it_whatever_quantity_the_venue_states() {
    let for_a_sum = json!({"order_type": "market", "quantity": null, "price": null, "quote_quantity": "80"});
    let mut ledger = Ledger::having_sent(with(order("buy"), for_a_sum));
    assert_eq!(ledger.money(), "BTC 1, USD 100 (80 held)");

    ledger.report(1, with(traded("0.5", "100"), json!({"quantity": "0.5"})));
    assert_eq!(ledger.money(), "BTC 1.5, USD 50 (30 held)");
    assert!(ledger.incidents.is_empty(), "{:?}", ledger.incidents);

    let last_fill = json!({"fill_id": "T2", "quantity": "0.4", "price": "100"});
    ledger.report(2, json!({"status": "filled", "filled_quantity": "0.9", "filled_notional": "90", "last_fill": last_fill}));
    assert_eq!(ledger.money(), "BTC 1.9, USD 10");
    assert!(ledger.has_incident(IncidentKind::RecordConflict));
}

#[test]
fn an_unsent_order_is_rejected_when_its_venue_withdraws_a_feature() {
    let mut ledger = Ledger::new();
    ledger.submit("o", with(order("sell"), json!({"reduce_only": true})));
    ledger.venue.features.clear();

    let mut order = ledger.intent("o").clone();
    assert!(order.claim(0, ledger.now) && !order.take_permit(1, &ledger.db(), false));
    ledger.pass(TimeDelta::seconds(5));

    let order = ledger.intent("o");
    let code = order.progress.reason.as_ref().map(|reason| reason.code.as_str());
    assert_eq!((order.state, code), (State::RejectedPreDispatch, Some("unsupported_by_venue")));
    assert_eq!(ledger.money(), "BTC 1, USD 100");
}
