//! Records with arbitrary fields, in arbitrary order (invariants 6 and 7).

use crate::ledger::{Ledger, decimal, order, with};
use intent_ledger_domain::{Decimal, Intent, Record, RecordStatus, Side, Source, State};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

/// What an honest venue would report: a few fills, and perhaps a cancel.
fn honest_versions(rng: &mut StdRng) -> Vec<Value> {
    let (mut filled, mut notional) = (Decimal::zero(), Decimal::zero());
    let mut versions = vec![json!({})];
    for number in 0..rng.random_range(0..3) {
        let (quantity, price) = (decimal("0.5"), decimal("100"));
        filled += &quantity;
        notional += &(&quantity * &price);
        versions.push(json!({
            "status": if number == 0 { "partial" } else { "filled" },
            "filled_quantity": filled, "filled_notional": notional, "fees": {"USD": &notional * &decimal("0.01")},
            "last_fill": {"fill_id": number.to_string(), "quantity": quantity, "price": price},
        }));
    }
    if versions.len() < 3 && rng.random() {
        versions.push(with(versions[versions.len() - 1].clone(), json!({"status": "canceled"})));
    }
    versions
}

fn spoil(record: &mut Value, rng: &mut StdRng) {
    let amounts = json!([null, "", "0", "-1", "0.25", "0.5", "1", "2", "50", "100", "5000"]);
    let fill = |id, quantity, price| json!({"fill_id": id, "quantity": quantity, "price": price});
    let choices = [
        ("account", json!(["other"])),
        ("instrument", json!(["ETH-USD", "btc-usd", "BTC-USD-PERP", "X"])),
        ("side", json!([null, "buy", "sell"])),
        ("payload_hash", json!([null, "", "ab".repeat(32)])),
        ("venue_order_id", json!([null, 8, "9"])),
        ("status", json!(["live", "partial", "filled", "canceled", "rejected", "expired"])),
        ("reason", json!([{"code": "self_trade"}, "risk"])),
        ("quantity", amounts.clone()),
        ("price", amounts.clone()),
        ("filled_quantity", amounts.clone()),
        ("filled_notional", amounts),
        (
            "fees",
            json!([null, {}, {"USD": "30"}, {"USD": "-30"}, {"usd": "-1"}, {"BTC": "-1"}, {"XYZ": "-1"}]),
        ),
        ("last_fill", json!([null, fill("0", "0.5", "1"), fill("8", "1", "5000"), fill("9", "0.25", "0")])),
    ];
    let (field, values) = choices.choose(rng).unwrap();
    record[*field] = values.as_array().unwrap().choose(rng).unwrap().clone();
}

fn end_state(ledger: &Ledger) -> String {
    let Intent { state, route, hold, progress, .. } = ledger.intent("o");
    format!("{state} {route:?} {hold} {:?} {:?} {}", progress.acknowledgment, progress.reason, ledger.money())
}

/// With no incident, the account must be exactly as the order and the venue's own figures say.
fn check_accounted_for(ledger: &Ledger, records: &[Record], side: Side) {
    let latest = |figure: fn(&Record) -> Option<Decimal>| records.iter().rev().find_map(figure);
    let is_total =
        |record: &&Record| record.status != RecordStatus::Rejected || record.filled_quantity > Some(0.into());
    let totals = records.iter().rfind(is_total);
    let filled = totals.and_then(|it| it.filled_quantity.clone()).unwrap_or_default();
    let notional = totals.and_then(|it| it.filled_notional.clone()).unwrap_or_default();
    let fee =
        latest(|record| record.fees.as_ref().map(|fees| fees.values().cloned().sum())).unwrap_or_default();
    let (usd, btc, state) = (ledger.balance("USD"), ledger.balance("BTC"), ledger.intent("o").state);

    assert!(
        ledger.balances.keys().all(|it| it.asset == "USD" || it.asset == "BTC")
            && !ledger.money().contains('*')
    );
    assert!(!filled.is_zero() || notional.is_zero());
    assert!(&fee * &decimal("-10") <= notional.abs(), "a rebate of {fee}");
    assert!(state != State::VenueConfirmedFilled || filled.is_positive());
    let (bought, paid) = if side == Side::Buy { (filled.clone(), notional) } else { (-&filled, -&notional) };
    assert_eq!((&btc.total, &usd.total), (&(&decimal("1") + &bought), &(&(&decimal("100") - &paid) - &fee)));

    let quantity = latest(|record| record.quantity.clone()).unwrap_or(1.into());
    let price = latest(|record| record.price.clone()).unwrap_or(100.into());
    let unfilled = if state.is_open() { (&quantity - &filled).max(Decimal::zero()) } else { Decimal::zero() };
    let (held, due) = if side == Side::Buy { (usd.held, &unfilled * &price) } else { (btc.held, unfilled) };
    assert_eq!(held, due);
    if state.is_open() {
        let (is_trim, worth) = (price == 100.into(), &quantity * &price);
        assert!(
            worth.is_positive() && worth <= 100.into() && (is_trim || worth >= 50.into()),
            "{quantity} at {price}"
        );
    }
}

#[test]
fn any_order_of_arrival_ends_alike_and_nothing_is_freed_or_created_in_silence() {
    let (mut quiet, mut disputed) = (0, 0);
    for seed in 0..80 {
        let mut rng = StdRng::seed_from_u64(seed);
        let side = *[Side::Buy, Side::Sell].choose(&mut rng).unwrap();
        let start = Ledger::having_sent(order(&side.to_string()));
        let mut versions = Vec::new();
        for (fields, version) in honest_versions(&mut rng).into_iter().zip(1..) {
            let mut record = start.record_of(start.key("o"), with(fields, json!({"version": version})));
            (0..rng.random_range(0..3)).for_each(|_| spoil(&mut record, &mut rng));
            versions.push(record);
        }
        versions.retain(|record| Record::parse(&record.to_string()).is_ok());
        let records = Vec::from_iter(versions.iter().map(|it| Record::parse(&it.to_string()).unwrap()));

        let mut ends = Vec::new();
        for _ in 0..4 {
            let mut ledger = start.clone();
            for record in versions.iter().chain(versions.choose(&mut rng)) {
                ledger.receive(record, Source::Feed);
                assert!(!ledger.intent("o").is_disputed() || !ledger.incidents.is_empty(), "seed {seed}");
            }
            if ledger.incidents.is_empty() && !records.is_empty() {
                check_accounted_for(&ledger, &records, side);
                quiet += 1;
            }
            disputed += u32::from(ledger.intent("o").is_disputed());
            ends.push(end_state(&ledger));
            assert_eq!(ends[0], ends[ends.len() - 1], "seed {seed}: {versions:#?}");
            versions.shuffle(&mut rng);
        }
    }
    assert!(quiet > 80 && disputed > 80, "{quiet} runs were quiet, and {disputed} ended in dispute");
}
