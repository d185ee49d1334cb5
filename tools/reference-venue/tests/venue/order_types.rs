//! Stops, expiries, orders for a sum, and `reduce_only`.

use crate::support::{Market, NOW, cancel, decimal, order, with};
use chrono::TimeDelta;
use intent_ledger_reference_venue::engine::Rules;
use serde_json::{Value, json};

fn stop(number: u32, stop_price: &str, worst: &str) -> Value {
    with(order(number, "sell", "1", worst), json!({"order_type": "stop", "stop_price": stop_price}))
}

#[test]
fn one_stops_trade_triggers_the_next_and_a_canceled_stop_stays_so() {
    let mut market = Market::new();
    for (number, price) in [(1, "99"), (2, "98"), (3, "97")] {
        market.send(order(number, "buy", "1", price));
    }
    assert_eq!(market.send(stop(4, "99", "1")), "live v1 0 for 0");
    market.send(stop(5, "98", "1"));
    market.send(with(stop(6, "97", "96"), json!({"order_type": "stop_limit"})));
    market.send(stop(7, "97", "96"));
    market.send(stop(8, "99", "1"));
    market.send(cancel(9, 8));
    market.send(stop(10, "96.99", "1"));

    market.send(order(11, "sell", "1", "99"));

    let expected = [
        "filled v2 1 for 98",
        "filled v2 1 for 97",
        "live v1 0 for 0",
        "canceled v2 0 for 0",
        "canceled v2 0 for 0",
        "live v1 0 for 0",
    ];
    assert_eq!([4, 5, 6, 7, 8, 10].map(|number| market.gist(number)), expected);
    // The stop-limit order now rests, and the stop that was not reached does not.
    assert_eq!(market.send(order(12, "buy", "2", "96")), "partial v1 1 for 96");
}

#[test]
fn a_day_order_expires_at_midnight_and_a_gtd_order_at_its_time() {
    let mut market = Market::new();
    let gtd = |number, expiry| {
        with(order(number, "buy", "1", "9"), json!({"time_in_force": "gtd", "expires_at": expiry}))
    };
    market.send(with(order(1, "buy", "1", "9"), json!({"time_in_force": "day"})));
    market.send(gtd(2, NOW + TimeDelta::hours(1)));
    assert_eq!(market.send(gtd(3, NOW)), "rejected expired");

    market.0.expire_orders(NOW + TimeDelta::days(1) - TimeDelta::microseconds(1));
    assert_eq!([market.gist(1), market.gist(2)], ["live v1 0 for 0", "canceled expired"]);
    market.0.expire_orders(NOW + TimeDelta::days(1));
    assert_eq!((market.gist(1).as_str(), market.0.next_expiry()), ("canceled expired", None));
}

#[test]
fn an_order_for_a_sum_never_spends_more() {
    let mut market = Market::new();
    let buy_for = |number, sum: &str| {
        with(
            order(number, "buy", "1", "1"),
            json!({"order_type": "market", "quantity": null, "price": null, "quote_quantity": sum}),
        )
    };
    market.send(order(1, "sell", "5", "3"));

    assert_eq!(market.send(buy_for(2, "0.00000002")), "canceled v1 0 for 0");
    assert_eq!(market.send(with(buy_for(3, "16"), json!({"time_in_force": "fok"}))), "canceled v1 0 for 0");
    assert_eq!(market.send(buy_for(4, "10")), "filled v1 3.33333333 for 9.99999999");
    assert_eq!(market.send(buy_for(5, "10")), "canceled v2 1.66666667 for 5.00000001");
}

#[test]
fn a_reduce_only_order_closes_a_position_and_never_reverses_it() {
    let mut market = Market::new();
    let of_other = |order| with(order, json!({"account": "other"}));
    let reducing = |number| with(order(number, "sell", "5", "10"), json!({"reduce_only": true}));
    assert_eq!(market.send(reducing(1)), "rejected reduce_only");
    market.send(of_other(order(2, "sell", "2", "9")));
    market.send(order(3, "buy", "2", "9"));
    assert_eq!(market.send(reducing(4)), "live v1 0 for 0");

    assert_eq!(market.send(of_other(order(5, "buy", "5", "10"))), "partial v1 2 for 20");

    assert_eq!(market.gist(4), "canceled reduce_only");
}

#[test]
fn any_symbol_trades_except_under_the_rules_that_a_first_release_journal_gives() {
    let of = |symbol: &str, order| with(order, json!({"instrument": symbol}));
    assert_eq!(Market::new().send(of("XBTUSD", order(1, "buy", "1", "9"))), "rejected invalid_command");

    for (symbol, asset) in
        [("XBTUSD", "USDC"), ("BTC-PERP", "USDC"), ("BTC-26MAR27-C", "USDC"), ("BTC/EUR", "EUR")]
    {
        let mut market = Market::with(Rules {
            fee_rate: decimal("0.5"),
            fee_asset: Some("USDC".into()),
            ..Rules::default()
        });
        market.send(of(symbol, order(1, "buy", "1", "8")));
        market.send(of(symbol, order(2, "sell", "1", "8")));
        assert_eq!(json!(market.record(2).fees), json!({asset: "4"}));
    }
}
