//! Trades, busts, corrections and fees move money once, and exactly.

use crate::link::{Link, id};
use intent_ledger_fix_orders::Fees;

const FIRST: &str = "11=#1|17=a|150=F|39=1|32=1|31=10|14=1|6=10";
const SECOND: &str = "11=#1|17=b|150=F|39=2|32=2|31=11|14=3|6=10.67";

/// The order's status, quantity, notional and fees after these reports.
fn totals(link: &mut Link, reports: &[&str]) -> String {
    reports.iter().for_each(|report| drop(link.hear(report)));
    let record = link.record(1).unwrap();
    let fees = record.fees.unwrap().into_iter().map(|(asset, fee)| format!(" {fee} {asset}"));
    format!("{} {} {}", record.status, record.filled_quantity.unwrap(), record.filled_notional.unwrap())
        + &String::from_iter(fees)
}

#[test]
fn each_trade_counts_once_and_exactly() {
    let bust = "11=#1|17=c|19=b|150=H|39=1|14=1|151=2";
    let status = "11=#1|17=0|150=I|39=2|14=3|6=10.67";
    let cases: &[(&[&str], &str)] = &[
        (&[FIRST, SECOND], "filled 3 32"),
        (&[FIRST, FIRST, SECOND, FIRST, SECOND], "filled 3 32"),
        (&[SECOND], "filled 3 32.01"),
        (&[SECOND, FIRST], "filled 3 32"),
        (&[status], "filled 3 32.01"),
        (&[status, FIRST, SECOND, status], "filled 3 32"),
        (&[FIRST, "11=#1|17=0|150=I|39=0|14=0"], "partial 1 10"),
        (&["11=#1|17=x|150=4|39=4|14=0", FIRST], "canceled 1 10"),
        (&[FIRST, SECOND, bust], "partial 1 10"),
        (&[FIRST, SECOND, bust, bust, SECOND], "partial 1 10"),
        (&[FIRST, SECOND, "11=#1|17=c|19=b|150=H|39=2|14=1|151=0"], "canceled 1 10"),
        (&[FIRST, SECOND, "11=#1|17=c|19=b|20=1|150=1|39=1|32=2|31=11|14=1|151=2"], "partial 1 10"),
        // The status was asked for before the bust.
        (&[FIRST, SECOND, bust, status], "partial 1 10"),
        (&[FIRST, status, bust, SECOND], "partial 1 10"),
        (&[FIRST, "11=#1|17=c|19=a|150=G|39=1|32=2|31=9|14=2|151=1"], "partial 2 18"),
        (&[FIRST, "11=#1|17=c|19=a|20=2|150=1|39=1|32=1|31=9|14=1|151=2", FIRST], "partial 1 9"),
        (&["11=#1|17=a|150=F|39=1|32=+1.|31=010.50|14=1.000"], "partial 1 10.5"),
    ];
    for (reports, expected) in cases {
        assert_eq!(totals(&mut Link::with_live_order(), reports), *expected, "{reports:?}");
    }
}

#[test]
fn a_status_that_was_asked_for_after_a_bust_counts() {
    let mut link = Link::with_live_order();
    totals(&mut link, &[FIRST, "11=#1|17=c|19=a|150=H|39=0|14=0|151=3"]);
    link.with(|book, context| book.ask(&id(1), 9, context)).unwrap();
    assert_eq!(totals(&mut link, &["11=#1|17=0|150=I|39=1|14=2|6=11"]), "partial 2 22");
    assert!(link.book.request(&id(1)).unwrap().is_estimated());
}

#[test]
fn fees_are_summed_by_asset_on_each_basis_and_a_bust_returns_them() {
    let mut link = Link::with_live_order();
    let first = format!("{FIRST}|12=0.5|13=3|479=USD|136=2|137=0.01|138=USD|891=2|137=2|138=BNB");
    let second = format!("{SECOND}|12=0.25|13=1|479=USD");
    assert_eq!(totals(&mut link, &[&first, &second]), "filled 3 32 2 BNB 1.1 USD");
    assert_eq!(totals(&mut link, &["11=#1|17=c|19=a|150=H|39=1|14=2|151=1"]), "partial 2 22 0 BNB 0.5 USD");

    let mut link = Link::with_live_order();
    link.dialect.fees = Fees::Cumulative;
    assert_eq!(
        totals(&mut link, &[&format!("{FIRST}|12=1|479=USD"), &format!("{SECOND}|12=3|479=USD")]),
        "filled 3 32 3 USD"
    );
}

#[test]
fn a_report_that_cannot_be_used_is_kept_and_its_order_is_asked_for() {
    for report in [
        "11=#1|17=a|150=F|39=1|32=1|14=1",
        "11=#1|17=a|150=F|39=1|32=one|31=10|14=1",
        "11=#1|17=a|150=F|39=1|32=1e999|31=10|14=1",
        "11=#1|150=F|39=1|32=1|31=10|14=1",
        "11=#1|17=a|150=F|39=1|32=1|31=10|14=1|12=1|13=5",
        "11=#1|17=a|150=?|39=1|14=1",
        "11=#1|17=a|19=z|150=G|39=1|32=1|31=10|14=1",
    ] {
        let changes = Link::with_live_order().hear(report);
        assert!(changes.records.is_empty() && changes.executions.is_empty(), "{report}");
        assert_eq!((changes.in_doubt, changes.incidents.len()), (vec![id(1)], 1), "{report}");
    }
}
