use crate::support::*;
use intent_ledger_reference_venue::engine::{Intervention, Rules};
use protocol::faults::{BustTrade, FillOrder};
use serde_json::json;

#[test]
fn the_best_price_trades_first_and_then_the_oldest_order() {
    let mut market = Market::new();
    for (number, price) in [(1, "101"), (2, "100"), (3, "100.0"), (4, "103")] {
        market.send(order(number, "sell", "1", price));
    }
    assert_eq!(market.send(order(5, "buy", "1.5", "102")), "filled v2 1.5 for 150");
    assert_eq!(
        [1, 2, 3].map(|n| market.gist(n)),
        ["live v1 0 for 0", "filled v2 1 for 100", "partial v2 0.5 for 50"]
    );
    assert_eq!(market.send(order(6, "buy", "2", "102")), "partial v2 1.5 for 151");
    market.send(order(7, "buy", "1", "102.5"));
    assert_eq!(market.send(order(8, "sell", "1.25", "1")), "filled v2 1.25 for 128");
}

#[test]
fn orders_that_cannot_rest_are_canceled_with_their_fills() {
    let mut market = Market::new();
    market.send(order(1, "sell", "1", "100"));
    market.send(order(2, "sell", "1", "110"));
    let buy = |number, quantity, price, changes| with(order(number, "buy", quantity, price), changes);
    assert_eq!(market.send(buy(3, "2", "105", json!({"time_in_force": "fok"}))), "canceled v1 0 for 0");
    assert_eq!(market.send(buy(4, "0.5", "105", json!({"time_in_force": "fok"}))), "filled v1 0.5 for 50");
    assert_eq!(market.send(buy(5, "1", "105", json!({"time_in_force": "ioc"}))), "canceled v2 0.5 for 50");
    assert_eq!(market.send(buy(6, "1", "105", json!({"order_type": "market"}))), "canceled v1 0 for 0");
    let at_any_price = json!({"order_type": "market", "price": null});
    assert_eq!(market.send(buy(7, "3", "1", at_any_price)), "canceled v2 1 for 110");
}

#[test]
fn a_post_only_order_never_takes() {
    let mut market = Market::new();
    market.send(order(1, "sell", "1", "100"));
    let post = |number, price| with(order(number, "buy", "1", price), json!({"post_only": true}));
    assert_eq!(market.send(post(2, "100")), "rejected would_cross");
    assert_eq!(market.send(post(3, "99")), "live v1 0 for 0");
    assert_eq!(market.send(amend(4, 3, 1, json!({"price": "100"}))), "rejected would_cross");
    assert_eq!(market.record(3).price, Some(decimal("99")));
}

#[test]
fn only_a_smaller_quantity_keeps_its_place_in_the_queue() {
    for (first_price, change, trades_first) in [
        ("100", json!({"quantity": "1"}), 1),
        ("100", json!({"quantity": "3"}), 2),
        ("99", json!({"price": "100"}), 2),
    ] {
        let mut market = Market::new();
        market.send(order(1, "buy", "2", first_price));
        market.send(order(2, "buy", "2", "100"));
        assert_eq!(market.send(amend(3, 1, 1, change)), "applied");
        market.send(order(4, "sell", "0.5", "100"));
        assert_eq!(market.record(trades_first).filled_quantity, Some(decimal("0.5")));
    }
}

#[test]
fn an_amend_meets_its_preconditions_and_follows_its_target_in_the_feed() {
    let mut market = Market::new();
    market.send(order(1, "buy", "1", "100"));
    market.send(order(2, "sell", "0.165", "100"));
    market.send(order(3, "sell", "5", "101"));
    assert_eq!(market.send(amend(4, 1, 1, json!({"price": "101"}))), "rejected version_mismatch");
    assert_eq!(market.send(amend(5, 1, 2, json!({"quantity": "0.165"}))), "rejected quantity_below_filled");
    assert_eq!(market.send(amend(6, 99, 1, json!({"price": "101"}))), "rejected unknown_target");
    let before = market.feed().len();
    assert_eq!(market.send(amend(7, 1, 2, json!({"price": "101"}))), "applied");
    let told: Vec<_> = market.feed()[before..].iter().map(gist).collect();
    assert_eq!(
        told,
        ["partial v3 0.165 for 16.5", "partial v2 0.835 for 84.335", "filled v4 1 for 100.835", "applied"]
    );
    assert_eq!(market.send(cancel(8, 1)), "rejected order_closed");
    assert_eq!(market.record(4).target.unwrap().version, 4, "a target is shown as it now stands");
}

#[test]
fn the_house_is_endless_unseen_and_last_at_its_price() {
    let mut market = Market::with(Rules { house: true, fee_rate: decimal("0.001"), ..Rules::default() });
    assert_eq!(market.send(order(1, "buy", "0.5", "64000.10")), "filled v1 0.5 for 32000");
    assert_eq!(market.record(1).fees.unwrap()["USD"], decimal("32"));
    assert_eq!(market.send(order(2, "sell", "1000000", "1")), "filled v1 1000000 for 63990000000");
    assert_eq!(market.feed().len(), 2);

    market.send(order(3, "sell", "1", "64000"));
    market.send(order(4, "sell", "1", "64001"));
    assert_eq!(market.send(order(5, "buy", "3", "65000")), "filled v2 3 for 192000");
    assert_eq!([3, 4].map(|n| market.gist(n)), ["filled v2 1 for 64000", "live v1 0 for 0"]);
}

#[test]
fn a_bust_undoes_both_sides_and_reopens_neither() {
    let mut market = Market::new();
    market.send(order(1, "buy", "2", "100"));
    market.send(order(2, "sell", "1", "100"));
    let bust =
        Intervention::Bust(BustTrade { tenant: "acme".into(), reference: reference(1), fill_id: None });
    market.0.intervene(MEMBER, &bust, NOW).unwrap();
    assert_eq!([1, 2].map(|n| market.gist(n)), ["live v3 0 for 0", "canceled v2 0 for 0"]);
    assert!(market.0.intervene(MEMBER, &bust, NOW).is_err());

    let quantity = Some(decimal("2.5"));
    let overfill = FillOrder { tenant: "acme".into(), reference: reference(1), quantity, price: None };
    market.0.intervene(MEMBER, &Intervention::Fill(overfill), NOW).unwrap();
    assert_eq!(market.gist(1), "filled v4 2.5 for 250");
    assert_eq!(market.send(order(3, "sell", "1", "100")), "live v1 0 for 0");
}

#[test]
fn a_snapshot_loses_no_order_when_others_close_between_its_pages() {
    let mut market = Market::new();
    for number in 0..2_500 {
        market.send(order(number, "buy", "1", "100"));
    }
    let first = market.0.snapshot(MEMBER, "acme", None);
    market.send(cancel(9_000, 7));
    let second = market.0.snapshot(MEMBER, "acme", Some(first.next_cursor.unwrap().parse().unwrap()));
    let seen = first.open_orders.iter().chain(&second.open_orders).map(|record| record.reference);
    assert!(seen.eq((0..2_500).map(reference)));
    assert_eq!((first.as_of, second.as_of, second.next_cursor), (2_500, 2_502, None));
    assert_eq!(market.0.reports(MEMBER, 0).unwrap().next, 2_000);
}

#[test]
fn an_order_is_canceled_out_of_the_middle_of_a_long_queue() {
    let mut market = Market::new();
    for number in 0..1_000 {
        market.send(order(number, "buy", "1", "100"));
    }
    market.send(cancel(2_000, 500));
    assert_eq!(market.send(order(2_001, "sell", "501", "100")), "filled v501 501 for 50100");
    let around = [499, 500, 501, 502].map(|number| market.gist(number));
    assert_eq!(
        around,
        ["filled v2 1 for 100", "canceled v2 0 for 0", "filled v2 1 for 100", "live v1 0 for 0"]
    );
}
