//! The rows that an order's records leave (invariant 14).

use crate::ledger::{Ledger, START, order, with};
use chrono::TimeDelta;
use intent_ledger_domain::{Amounts, Entry, Execution, Settlement, Totals};
use serde_json::{Value, json};

/// A record's cumulative figures, and its last fill as id, quantity and price.
fn record([quantity, notional, fee]: [&str; 3], fill: Option<[&str; 3]>) -> Value {
    json!({
        "status": if quantity == "1" { "filled" } else { "partial" },
        "filled_quantity": quantity, "filled_notional": notional, "fees": {"USD": fee},
        "last_fill": fill.map(|[id, quantity, price]| json!({"fill_id": id, "quantity": quantity, "price": price})),
    })
}

/// Such as "trade T1: 1 at 100 for 100, BTC 1, USD -100, fee USD 0.1".
fn row(entry: &Entry) -> String {
    let Execution { fill_id, quantity, price, notional, .. } = entry.execution.as_ref().unwrap();
    let id = fill_id.as_ref().map(|id| format!(" {id}")).unwrap_or_default();
    let price = price.as_ref().map(|price| format!(" at {price}")).unwrap_or_default();
    let list = |label: &str, amounts: &Amounts| {
        Vec::from_iter(amounts.iter().map(|(asset, amount)| format!(", {label}{asset} {amount}"))).concat()
    };
    let (amounts, fees) = (list("", &entry.amounts), list("fee ", &entry.fees));
    format!("{}{id}: {quantity}{price} for {notional}{amounts}{fees}", entry.kind)
}

/// Also checks that they add up to the order's totals.
#[track_caller]
fn rows(ledger: &Ledger) -> Vec<String> {
    let add = |sum: Totals, entry: &Entry| {
        let Execution { quantity, notional, .. } = entry.execution.clone().unwrap();
        sum.plus(&Totals { quantity, notional, fees: entry.fees.clone() })
    };
    assert_eq!(ledger.entries.iter().fold(Totals::default(), add), ledger.intent("o").totals());
    ledger.entries.iter().map(row).collect()
}

#[track_caller]
fn rows_after(side: &str, versions: &[Value]) -> Vec<String> {
    let mut ledger = Ledger::having_sent(order(side));
    (1..).zip(versions).for_each(|(version, fields)| ledger.report(version, fields.clone()));
    rows(&ledger)
}

#[test]
fn a_fill_is_one_row_with_its_fee_and_the_venues_time() {
    let traded_at = START - TimeDelta::minutes(5);
    let fill = with(record(["1", "100", "0.1"], Some(["T1", "1", "100"])), json!({"at": traded_at}));
    for (side, expected, money) in [
        ("buy", "trade T1: 1 at 100 for 100, BTC 1, USD -100, fee USD 0.1", "BTC 2, USD -0.1"),
        ("sell", "trade T1: 1 at 100 for 100, BTC -1, USD 100, fee USD 0.1", "USD 199.9"),
    ] {
        let mut ledger = Ledger::having_sent(order(side));
        ledger.report(1, json!({}));
        ledger.report(2, fill.clone());
        ledger.report(2, fill.clone());

        assert_eq!(rows(&ledger), [expected]);
        assert_eq!(ledger.money(), money);
        let Entry { account_name, execution, .. } = &ledger.entries[0];
        assert_eq!(account_name.as_deref(), Some("main"));
        assert_eq!(execution.as_ref().unwrap().at, traded_at);
    }
}

#[test]
fn a_reversal_names_its_fill_unless_two_are_alike() {
    let first = record(["0.4", "40", "0.04"], Some(["T1", "0.4", "100"]));
    let unlike = record(["0.8", "76", "0.076"], Some(["T2", "0.4", "90"]));
    assert_eq!(
        rows_after("buy", &[first.clone(), unlike, record(["0.4", "36", "0.036"], None)]),
        [
            "trade T1: 0.4 at 100 for 40, BTC 0.4, USD -40, fee USD 0.04",
            "trade T2: 0.4 at 90 for 36, BTC 0.4, USD -36, fee USD 0.036",
            "reversal T1: -0.4 at 100 for -40, BTC -0.4, USD 40, fee USD -0.04",
        ]
    );

    let alike = record(["0.8", "80", "0.08"], Some(["T2", "0.4", "100"]));
    assert_eq!(
        rows_after("buy", &[first, alike, record(["0.4", "40", "0.04"], None)]),
        [
            "trade T1: 0.4 at 100 for 40, BTC 0.4, USD -40, fee USD 0.04",
            "trade T2: 0.4 at 100 for 40, BTC 0.4, USD -40, fee USD 0.04",
            "reversal: -0.4 at 100 for -40, BTC -0.4, USD 40, fee USD -0.04",
        ]
    );
}

#[test]
fn a_correction_adds_rows_and_changes_none() {
    const FIRST: &str = "trade T1: 0.4 at 100 for 40, BTC 0.4, USD -40";
    let corrected_by = |fill_id| {
        let first = record(["0.4", "40", "0"], Some(["T1", "0.4", "100"]));
        rows_after("buy", &[first, record(["0.4", "36", "0"], Some([fill_id, "0.4", "90"]))])
    };
    assert_eq!(
        corrected_by("T2"),
        [
            FIRST,
            "trade T2: 0.4 at 90 for 36, BTC 0.4, USD -36",
            "reversal T1: -0.4 at 100 for -40, BTC -0.4, USD 40",
        ]
    );
    assert_eq!(corrected_by("T1"), [FIRST, "unreported: 0 for -4, USD 4"]);
}

#[test]
fn a_late_fee_and_its_refund_are_rows_with_no_quantity() {
    let charged = |fee| record(["1", "100", fee], Some(["T1", "1", "100"]));
    assert_eq!(
        rows_after("buy", &[charged("0"), charged("0.3"), charged("0.1")]),
        [
            "trade T1: 1 at 100 for 100, BTC 1, USD -100",
            "unreported: 0 for 0, fee USD 0.3",
            "unreported: 0 for 0, fee USD -0.2",
        ]
    );
}

#[test]
fn a_skipped_record_is_unreported_until_it_arrives() {
    const T1: &str = "trade T1: 0.2 at 100 for 20, BTC 0.2, USD -20, fee USD 0.02";
    const T2: &str = "trade T2: 0.3 at 90 for 27, BTC 0.3, USD -27, fee USD 0.03";
    const T3: &str = "trade T3: 0.5 at 80 for 40, BTC 0.5, USD -40, fee USD 0.05";
    const MISSED_T1: &str = "unreported: 0.2 at 100 for 20, BTC 0.2, USD -20, fee USD 0.02";
    const MISSED_T2: &str = "unreported: 0.3 at 90 for 27, BTC 0.3, USD -27, fee USD 0.03";
    const MISSED_BOTH: &str = "unreported: 0.5 at 94 for 47, BTC 0.5, USD -47, fee USD 0.05";
    const FOUND_T1: &str = "unreported: -0.2 at 100 for -20, BTC -0.2, USD 20, fee USD -0.02";
    const FOUND_T2: &str = "unreported: -0.3 at 90 for -27, BTC -0.3, USD 27, fee USD -0.03";
    let versions = [
        record(["0.2", "20", "0.02"], Some(["T1", "0.2", "100"])),
        record(["0.5", "47", "0.05"], Some(["T2", "0.3", "90"])),
        record(["1", "87", "0.1"], Some(["T3", "0.5", "80"])),
    ];
    for (arrivals, expected) in [
        ([1, 2, 3], vec![T1, T2, T3]),
        ([1, 3, 2], vec![T1, T3, MISSED_T2, T2, FOUND_T2]),
        ([2, 1, 3], vec![T2, MISSED_T1, T1, FOUND_T1, T3]),
        ([2, 3, 1], vec![T2, MISSED_T1, T3, T1, FOUND_T1]),
        ([3, 1, 2], vec![T3, MISSED_BOTH, T1, FOUND_T1, T2, FOUND_T2]),
        ([3, 2, 1], vec![T3, MISSED_BOTH, T2, FOUND_T2, T1, FOUND_T1]),
    ] {
        let mut ledger = Ledger::having_sent(order("buy"));
        for version in arrivals {
            ledger.report(version, versions[version as usize - 1].clone());
        }
        assert_eq!(rows(&ledger), expected, "{arrivals:?}");
        assert_eq!(ledger.money(), "BTC 2, USD 12.9", "{arrivals:?}");
    }
}

#[test]
fn a_rounded_notional_is_the_fills_own_and_leaves_no_remainder() {
    let first = record(["0.5", "6.17", "0"], Some(["T1", "0.5", "12.344"]));
    let second = record(["1", "12.35", "0"], Some(["T2", "0.5", "12.352"]));
    assert_eq!(
        rows_after("buy", &[first, second]),
        [
            "trade T1: 0.5 at 12.344 for 6.17, BTC 0.5, USD -6.17",
            "trade T2: 0.5 at 12.352 for 6.18, BTC 0.5, USD -6.18",
        ]
    );
}

#[test]
fn a_multiplier_scales_the_money_and_external_settlement_moves_only_the_fee() {
    for (settlement, expected, money) in [
        (Settlement::Spot, "trade T1: 1 at 100 for 100, BTC -1, USD 1000, fee USD 2", "USD 1098"),
        (Settlement::External, "trade T1: 1 at 100 for 100, fee USD 2", "BTC 1, USD 98"),
    ] {
        let mut ledger = Ledger::new();
        let mut markets = ledger.tenant.markets.clone().into_map();
        let contract = &mut markets.get_mut("BTC-USD").unwrap().contract;
        (contract.settlement, contract.multiplier) = (settlement, 10.into());
        ledger.tenant.markets = markets.into_iter().collect();

        ledger.send("o", order("sell"));
        ledger.report(1, record(["1", "100", "2"], Some(["T1", "1", "100"])));

        assert_eq!(rows(&ledger), [expected]);
        assert_eq!(ledger.money(), money);
    }
}
