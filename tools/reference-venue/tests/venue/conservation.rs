//! Random trading, checked from the feed alone.

use crate::support::*;
use domain::{Decimal, Kind, Record, RecordStatus, Ref, Side};
use intent_ledger_reference_venue::engine::Rules;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};
use std::collections::BTreeMap;

const FEE_RATE: &str = "0.0025";

fn random_command(dice: &mut StdRng, number: u32) -> Value {
    let quantity = format!("{}.{}", dice.random_range(0..3), dice.random_range(1..100));
    let price = format!("{}.{}", dice.random_range(98..102), dice.random_range(0..2) * 5);
    let target = number.saturating_sub(dice.random_range(1..15));
    let place = order(number, if dice.random() { "buy" } else { "sell" }, &quantity, &price);
    let place = with(place, json!({"account": format!("account {}", dice.random_range(0..3))}));
    match dice.random_range(0..14) {
        0 | 1 => cancel(number, target),
        2 | 3 => amend(number, target, dice.random_range(1..3), json!({"price": price})),
        4 => amend(number, target, dice.random_range(1..3), json!({"quantity": quantity})),
        5 => with(place, json!({"time_in_force": "ioc"})),
        6 => with(place, json!({"time_in_force": "fok"})),
        7 => with(place, json!({"post_only": true})),
        8 => with(place, json!({"order_type": "market", "price": null})),
        9 => with(place, json!({"ref": reference(target)})),
        _ => place,
    }
}

fn trade(seed: u64) -> Market {
    let mut dice = StdRng::seed_from_u64(seed);
    let mut market = Market::with(Rules { fee_rate: decimal(FEE_RATE), ..Rules::default() });
    for number in 0..200 {
        market.answer(random_command(&mut dice, number));
        let open = market.0.snapshot(MEMBER, "acme", None).open_orders;
        let prices = |side| open.iter().filter(move |o| o.side == Some(side)).flat_map(|o| &o.price);
        let spread = prices(Side::Buy).max().zip(prices(Side::Sell).min());
        assert!(spread.is_none_or(|(bid, ask)| bid < ask), "seed {seed}: the book is crossed");
    }
    market
}

fn figure(amount: &Option<Decimal>) -> Decimal {
    amount.clone().unwrap_or_default()
}

#[test]
fn every_fill_has_two_sides_and_the_feed_explains_the_snapshot() {
    for seed in 0..20 {
        let market = trade(seed);
        let mut latest: BTreeMap<Ref, Record> = BTreeMap::new();
        let mut trades: BTreeMap<String, Vec<(Decimal, Decimal)>> = BTreeMap::new();
        let mut positions: BTreeMap<String, Decimal> = BTreeMap::new();

        let is_order =
            |record: &Record| record.kind == Kind::Place && record.status != RecordStatus::Rejected;
        for record in market.feed().into_iter().filter(is_order) {
            let before = latest.insert(record.reference, record.clone());
            assert_eq!(record.version, before.as_ref().map_or(1, |before| before.version + 1), "seed {seed}");
            let (filled, notional) = (figure(&record.filled_quantity), figure(&record.filled_notional));
            assert!(filled <= figure(&record.quantity), "seed {seed}");
            let fees: Decimal = record.fees.unwrap_or_default().into_values().sum();
            assert_eq!(fees, &notional * &decimal(FEE_RATE), "seed {seed}");

            let (had, paid) =
                before.map(|b| (figure(&b.filled_quantity), figure(&b.filled_notional))).unwrap_or_default();
            if filled == had {
                continue;
            }
            let fill = record.last_fill.unwrap();
            assert_eq!(
                (&filled - &had, &notional - &paid),
                (fill.quantity.clone(), &fill.quantity * &fill.price)
            );
            let sign = Decimal::from(if record.side == Some(Side::Buy) { 1 } else { -1 });
            let improvement = record.price.map(|limit| &(&limit - &fill.price) * &sign);
            assert!(!figure(&improvement).is_negative(), "seed {seed}: a fill beyond its limit");
            let bought = &fill.quantity * &sign;
            *positions.entry(record.account).or_default() += &bought;
            trades.entry(fill.fill_id).or_default().push((bought, fill.price));
        }

        assert!(trades.len() > 20, "seed {seed}: too little trading to prove anything");
        for sides in trades.values() {
            assert_eq!(sides[1..], [(-&sides[0].0, sides[0].1.clone())], "seed {seed}");
        }
        let snapshot = market.0.snapshot(MEMBER, "acme", None);
        let held = snapshot.positions.into_iter().map(|position| (position.account, position.net_quantity));
        assert_eq!(positions, held.collect(), "seed {seed}");
        latest.retain(|_, record| matches!(record.status, RecordStatus::Live | RecordStatus::Partial));
        let open = snapshot.open_orders.into_iter().map(|record| (record.reference, record));
        assert_eq!(latest, open.collect(), "seed {seed}");
    }
}

#[test]
fn the_same_commands_give_the_same_records() {
    assert_eq!(trade(1).feed(), trade(1).feed());
}
