//! Random meanings, and the many ways in which a client may write one.

use chrono::{DateTime, FixedOffset, SecondsFormat};
use simulation::Dice;
use std::collections::BTreeMap;

/// Each value has one form here, so two meanings are the same only if they are equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Text(&'static str),
    Word(&'static str),
    Flag(bool),
    /// Digits with no trailing zero, times a power of ten.
    Number(u64, i32),
    Microseconds(i64),
}
use Value::*;

pub type Meaning = BTreeMap<&'static str, Value>;

/// Names that differ little, or that would merge if fields were joined carelessly.
const NAMES: [&str; 8] = ["a", "A", "ab", "1", "1.0", "null", "a\",\"b", "a\\/"];

pub fn draw_meaning(dice: &mut Dice) -> Meaning {
    let name = |dice: &mut Dice| Text(dice.pick(&NAMES));
    let amount = |dice: &mut Dice| {
        Number(dice.pick(&[1, 5, 15, 205, 30_000_000_000_000_004]), dice.pick(&[-18, -17, -2, -1, 0, 1]))
    };
    let version = |dice: &mut Dice| Number(dice.pick(&[1, 2, 11]), dice.pick(&[0, 1]));
    let account = Text(dice.maybe(30, &["é", "e\u{301}", "a ", "😀"]).unwrap_or(dice.pick(&NAMES)));
    let instrument = Text(dice.pick(&["BTC-USD", "btc-usd", "ETH-USD"]));
    let kind = dice.pick(&["place", "place", "cancel", "amend", "cancel_all"]);

    let mut meaning = Meaning::from([("kind", Word(kind))]);
    let mut optional = vec![
        ("not_after", Microseconds(1_800_000_000_000_000 + dice.pick(&[0, 1, 1_000, 3_600_000_000]))),
        ("replaces", name(dice)),
    ];
    match kind {
        "place" => {
            let order_type = dice.pick(&["limit", "market"]);
            meaning.extend([
                ("account", account),
                ("instrument", instrument),
                ("side", Word(dice.pick(&["buy", "sell"]))),
                ("order_type", Word(order_type)),
                ("quantity", amount(dice)),
                ("time_in_force", Word(dice.pick(&["gtc", "ioc", "fok"]))),
                ("post_only", Flag(dice.percent(30))),
            ]);
            meaning.extend((order_type == "limit" || dice.percent(50)).then(|| ("price", amount(dice))));
        }
        "cancel" => {
            meaning.insert("target", name(dice));
            optional.push(("expected_version", version(dice)));
        }
        "amend" => {
            let [one, other] = dice.pick(&[["price", "quantity"], ["quantity", "price"]]);
            meaning.extend([
                ("target", name(dice)),
                ("expected_version", version(dice)),
                (one, amount(dice)),
            ]);
            optional.push((other, amount(dice)));
        }
        _ => {
            meaning.insert("account", account);
            optional.push(("instrument", instrument));
        }
    }
    meaning.extend(optional.into_iter().filter(|_| dice.percent(30)));
    meaning
}

pub fn spell(meaning: &Meaning, dice: &mut Dice) -> String {
    let usual_time_in_force = if meaning.get("order_type") == Some(&Word("market")) { "ioc" } else { "gtc" };
    let defaults =
        [("kind", Word("place")), ("post_only", Flag(false)), ("time_in_force", Word(usual_time_in_force))];
    let mut members = vec![("intent_id", format!("\"{}\"", dice.below(1_000)))];
    for (&name, &value) in meaning {
        if !defaults.contains(&(name, value)) || dice.percent(40) {
            members.push((name, spell_value(value, dice)));
        }
    }
    for name in ["kind", "post_only", "time_in_force", "price", "not_after", "replaces", "expected_version"] {
        if members.iter().all(|(given, _)| *given != name) && dice.percent(30) {
            members.push((name, "null".into()));
        }
    }

    let mut written = Vec::new();
    while !members.is_empty() {
        let (name, value) = members.swap_remove(dice.below(members.len()));
        let [before, between, after] = [(); 3].map(|()| dice.pick(&["", "", " ", "\r\n", "\t"]));
        written.push(format!("{before}{}:{between}{value}{after}", quote(name, dice)));
    }
    format!("{{{}}}", written.join(","))
}

fn spell_value(value: Value, dice: &mut Dice) -> String {
    match value {
        Text(text) => quote(text, dice),
        Word(word) => {
            let either_case =
                |letter: char| if dice.percent(30) { letter.to_ascii_uppercase() } else { letter };
            format!("\"{}\"", String::from_iter(word.chars().map(either_case)))
        }
        Flag(flag) => flag.to_string(),
        Number(digits, power) => {
            let exponent = dice.maybe(50, &[-20, -3, -1, 0, 1, 2, 20]);
            let mut number = plain(digits, power - exponent.unwrap_or(0));
            if dice.percent(40) {
                number += if number.contains('.') { "000" } else { ".0" };
            }
            match exponent {
                Some(exponent) if dice.percent(50) => number += &format!("E{exponent:+03}"),
                Some(exponent) => number += &format!("e{exponent}"),
                None => {}
            }
            if dice.percent(50) { format!("\"{number}\"") } else { number }
        }
        Microseconds(time) => {
            let zone = FixedOffset::east_opt(dice.pick(&[0, 3_600, -18_000, 19_800])).unwrap();
            let time = DateTime::from_timestamp_micros(time).unwrap().with_timezone(&zone);
            let digits = dice.pick(&[SecondsFormat::AutoSi, SecondsFormat::Micros, SecondsFormat::Nanos]);
            format!("\"{}\"", time.to_rfc3339_opts(digits, dice.percent(50)))
        }
    }
}

fn plain(digits: u64, power: i32) -> String {
    let places = power.unsigned_abs() as usize;
    if power >= 0 {
        return format!("{digits}{}", "0".repeat(places));
    }
    let mut padded = format!("{digits:0width$}", width = places + 1);
    padded.insert(padded.len() - places, '.');
    padded
}

fn quote(text: &str, dice: &mut Dice) -> String {
    let escape = |letter: char| match "\"\\".contains(letter) || dice.percent(10) {
        true => letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        false => letter.to_string(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escape)))
}
