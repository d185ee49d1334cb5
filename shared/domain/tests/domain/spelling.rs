//! An ordinary way of writing a number, an id or an enum never loses a fill.

use crate::ledger::{Ledger, START, order, traded};
use intent_ledger_domain::Record;

/// A record of a fill, with one field written as `json`, or left out.
fn written(field: &str, json: Option<&str>) -> String {
    let ledger = Ledger::having_sent(order("buy"));
    let mut record = ledger.record_of(ledger.key("o"), traded("0.5", "100"));
    record.as_object_mut().unwrap().remove(field);
    let member = json.map(|json| format!("\"{field}\": {json}, ")).unwrap_or_default();
    record.to_string().replacen('{', &format!("{{{member}"), 1)
}

fn read(field: &str, json: &str) -> Result<Record, String> {
    Record::parse_received(&written(field, Some(json)), START)
}

#[test]
fn these_spellings_mean_the_same() {
    let reference = Ledger::new().key("o").reference.to_string();
    let as_uuid = [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &reference[part]).join("-").to_uppercase();
    for (field, spellings) in [
        ("ref", &[&*format!("\"{reference}\""), &format!("\"{as_uuid}\"")][..]),
        ("venue_order_id", &["\"8123456789012345677\"", "8123456789012345677"]),
        ("account", &["\"12345\"", "12345"]),
        ("side", &["\"buy\"", "\"BUY\"", "\"Buy\""]),
        ("kind", &["\"place\"", "\"PLACE\"", "null"]),
        ("status", &["\"partial\"", "\"PARTIALLY_FILLED\"", "\"PartiallyFilled\""]),
        ("status", &["\"canceled\"", "\"Cancelled\""]),
        ("version", &["3", "\"3\"", "3.0"]),
        ("filled_quantity", &["\"0.5\"", "0.5", "5e-1", "\".5\"", "\"+0.50\"", "\" 0.5\""]),
        ("filled_notional", &["\"50.000000000000000001\"", "50.000000000000000001"]),
        ("price", &["null", "\"\""]),
        ("fees", &["{}", "[]"]),
        ("fees", &[r#"{"USD": "0.1"}"#, r#"{"USD": 0.1}"#]),
        ("reason", &[r#"{"code": "7"}"#, r#"{"code": 7, "message": null}"#, "7"]),
        ("at", &["\"2027-01-15T08:00:00Z\"", "\"2027-01-15 09:00:00+01:00\""]),
        (
            "last_fill",
            &[
                r#"{"fill_id": "9", "quantity": "0.5", "price": "100"}"#,
                r#"{"fill_id": 9, "quantity": 0.5, "price": 100}"#,
            ],
        ),
    ] {
        let plain = read(field, spellings[0]).unwrap();
        for spelling in spellings {
            assert_eq!(read(field, spelling).as_ref(), Ok(&plain), "{field}: {spelling}");
        }
    }
}

#[test]
fn a_field_that_moves_no_money_never_loses_the_fill() {
    for field in ["venue_order_id", "at", "reason", "payload_hash", "last_fill", "unheard_of"] {
        for json in [None, Some("null"), Some("\"\""), Some("[true]"), Some("{}"), Some("\"?\""), Some("0")] {
            let record = Record::parse_received(&written(field, json), START).unwrap();
            assert_eq!(record.filled_notional, Some(50.into()), "{field}: {json:?}");
        }
    }
}

#[test]
fn a_record_that_is_set_aside_names_its_field_and_quotes_no_value() {
    let needed =
        ["tenant", "ref", "account", "instrument", "version", "status", "filled_quantity", "filled_notional"];
    for field in needed.into_iter().chain(["kind", "side", "quantity", "price", "fees"]) {
        let why = read(field, r#"["secret"]"#).unwrap_err();
        assert!(why.contains(&format!("`{field}`")) && !why.contains("secret"), "{why}");
    }
    for field in needed {
        assert_eq!(Record::parse(&written(field, None)), Err(format!("`{field}` is missing")));
    }
}
