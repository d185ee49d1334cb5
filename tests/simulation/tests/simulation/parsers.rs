//! Mutation fuzzing of the parsers that we wrote. Each refuses, or gives a value that reads back.

use crate::spelling::{draw_meaning, spell};
use domain::{Decimal, DecimalError, Kind, Progress, Record, Submission};
use simulation::Dice;

const ORDER: &str = r#"{"tenant":"acme","ref":"000102030405060708090a0b0c0d0e0f","kind":"place","account":"main",
    "instrument":"BTC-USD","version":2,"at":"2027-01-02T03:04:05.678Z","status":"partial","venue_order_id":"7",
    "side":"buy","quantity":"1","price":"100.5","filled_quantity":"0.165","filled_notional":"16.5",
    "fees":{"USD":"0.0165"},"last_fill":{"fill_id":"T1","quantity":"0.165","price":"100"}}"#;

#[rustfmt::skip]
const SPLINTERS: &[&str] = &[
    "\"", "\\", "{", "}", "[", "]", ",", ":", "-", "+", ".", "e", "E", "0", "9", " ", "\0", "é", "\u{feff}", "null",
    "true", "\\u0000", "\\ud800", "e999999999", "e-999999999", "e2147483647", "e-2147483648", "e18", "e-18", "NaN",
    "18446744073709551616", "0000000000000000000", "60", "\"0001-01-01T00:00:00+23:59\"",
    "\"9999-12-31T23:59:60.9999999999-00:01\"", "\"2027-01-02T03:04:60+05:30\"", "\"cancel_all\"", "\"rejected\"",
];

fn amend_of(target: &str) -> String {
    format!(
        r#"{{"tenant":"acme","ref":"ff0102030405060708090a0b0c0d0e0f","kind":"amend","account":"main",
        "instrument":"BTC-USD","version":1,"at":"2027-01-02T03:04:05Z","status":"rejected",
        "reason":{{"code":"version_mismatch"}},"target":{target}}}"#
    )
}

fn mutate(text: &str, dice: &mut Dice) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..dice.pick(&[1, 1, 2, 4]) {
        let start = dice.below(bytes.len() + 1);
        let mut range = start..bytes.len().min(start + dice.pick(&[0, 0, 1, 1, 8]));
        if dice.percent(30) {
            // From after one `":` to the next comma, which is mostly a whole value.
            let find = |from, mark: &[u8]| (from..bytes.len()).find(|at| bytes[*at..].starts_with(mark));
            let from = find(start, b"\":").map_or(start, |at| at + 2);
            range = from..find(from, b",").unwrap_or(from);
        }
        let replacement = match dice.below(6) {
            0 => Vec::new(),
            1 => vec![dice.below(256) as u8],
            2 => bytes[range.clone()].repeat(dice.pick(&[2, 30])),
            _ => dice.pick(SPLINTERS).into(),
        };
        bytes.splice(range, replacement);
    }
    bytes
}

/// `is_accepted` checks what it accepts. Both outcomes must be common, or the mutants test little.
fn fuzz(
    sample: impl Fn(&mut Dice) -> String,
    is_accepted: impl Fn(&[u8]) -> bool + std::panic::RefUnwindSafe,
) {
    const MUTANTS: usize = 10_000;
    let (dice, mut accepted) = (&mut Dice::new(4), 0);
    for _ in 0..MUTANTS {
        let mutant = mutate(&sample(dice), dice);
        let outcome = std::panic::catch_unwind(|| is_accepted(&mutant));
        accepted += usize::from(outcome.unwrap_or_else(|_| panic!("on {}", mutant.escape_ascii())));
    }
    assert!((MUTANTS / 20..MUTANTS * 19 / 20).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn a_submission_is_refused_or_its_canonical_text_reads_back() {
    fuzz(
        |dice| spell(&draw_meaning(dice), dice),
        |json| {
            let Ok(Submission { payload, .. }) = Submission::parse(json) else { return false };
            let canonical = payload.canonical();
            assert!(!canonical.contains('\0'), "Postgres cannot store it");
            let again = Submission::parse(canonical.as_bytes()).unwrap().payload;
            assert_eq!((again.canonical(), again), (canonical, payload));
            true
        },
    );
}

#[test]
fn a_decimal_is_refused_or_keeps_its_value_within_its_limits() {
    let samples = ["0.5", "64000.10", "5e-1", "-1.5E+3", "999999999999999999.999999999999999999", "0"];
    fuzz(
        |dice| dice.pick(&samples).into(),
        |text| {
            let text = String::from_utf8_lossy(text);
            let Ok(decimal) = Decimal::parse(&text, 18) else { return false };
            let plain = decimal.to_string();
            assert!(plain.trim_start_matches('-').split('.').all(|digits| digits.len() <= 18));
            assert_eq!(plain.parse::<f64>().unwrap(), text.parse::<f64>().unwrap());
            assert_eq!(Decimal::parse(&plain, 18), Ok(decimal));
            true
        },
    );
}

#[test]
fn a_record_is_refused_or_can_be_stored_and_read_back() {
    fuzz(
        |dice| if dice.percent(50) { ORDER.into() } else { amend_of(ORDER) },
        |json| {
            let Ok(record) = Record::parse(&String::from_utf8_lossy(json)) else { return false };
            assert!(record.target.iter().all(|target| target.kind == Kind::Place && target.check().is_ok()));
            let progress = Progress { acknowledgment: Some(record.acknowledgment()), ..Progress::default() };
            assert_eq!(
                serde_json::from_str::<Progress>(&serde_json::to_string(&progress).unwrap()).unwrap(),
                progress
            );
            assert_eq!(Record::parse(&serde_json::to_string(&record).unwrap()), Ok(record));
            true
        },
    );
}

/// Working any of these out in full would exhaust the stack, the memory or the patience of a test run.
#[test]
fn huge_and_deeply_nested_input_is_refused() {
    const MEGABYTE: usize = 1 << 20;
    let numbers =
        ["9".repeat(MEGABYTE), format!("0.{}1", "0".repeat(MEGABYTE)), format!("1e{}", "9".repeat(MEGABYTE))];
    for number in numbers.into_iter().chain(["1e999999999".into(), "1e-999999999".into()]) {
        assert_eq!(Decimal::parse(&number, 18), Err(DecimalError::TooLong(18)));
        let amend = format!(r#"{{"kind":"amend","target":"a","expected_version":1,"price":{number}}}"#);
        assert_eq!(Submission::parse(amend.as_bytes()).unwrap_err().field.as_deref(), Some("price"));
        assert!(Record::parse(&ORDER.replace("100.5", &number)).is_err());
    }

    let nested = format!(r#"{{"kind":{}{}}}"#, "[".repeat(MEGABYTE / 2), "]".repeat(MEGABYTE / 2));
    let repeated = format!(r#"{{{}"side":"buy"}}"#, r#""side":"buy","#.repeat(MEGABYTE / 13));
    let long_name = format!(r#"{{"{}":1}}"#, "a".repeat(MEGABYTE));
    for json in [nested, repeated, long_name] {
        assert!(Submission::parse(json.as_bytes()).unwrap_err().message.len() < 500);
        assert!(Record::parse(&json).is_err());
    }
    assert!(Record::parse(&(0..500).fold(ORDER.to_owned(), |target, _| amend_of(&target))).is_err());
}

#[test]
fn only_a_cancel_or_an_amend_has_a_target_and_it_is_an_order() {
    assert!(Record::parse(&amend_of(ORDER)).is_ok());
    assert!(Record::parse(&amend_of(&amend_of("null"))).is_err());
    assert!(Record::parse(&amend_of(ORDER).replace("amend", "place")).is_err());
}
