//! Records that are wrong, or merely odd, on request. The engine's own books stay right.

use domain::{Decimal, Record, Side};
use protocol::faults::Misreport;
use serde_json::Value;

pub fn misstate(record: &mut Record, how: Misreport) {
    match how {
        Misreport::Instrument => record.instrument = format!("X{}", record.instrument.replace('-', "-Z")),
        Misreport::Account => record.account = "someone else".into(),
        Misreport::Side => {
            record.side = record.side.map(|side| if side == Side::Buy { Side::Sell } else { Side::Buy });
        }
        Misreport::ZeroNotional => record.filled_notional = Some(Decimal::zero()),
        Misreport::ZeroPrice => record.price = Some(Decimal::zero()),
    }
}

/// Writes a record as other JSON libraries would: amounts as bare numbers, the version as a string,
/// and enum values in upper case.
pub fn respelled(record: &Record) -> String {
    fn write(name: &str, value: &Value) -> String {
        const AMOUNTS: [&str; 4] = ["quantity", "price", "filled_quantity", "filled_notional"];
        match value {
            Value::Object(members) => {
                let member = |(name, value): (&String, _)| {
                    format!("{}:{}", Value::from(name.as_str()), write(name, value))
                };
                format!("{{{}}}", Vec::from_iter(members.iter().map(member)).join(","))
            }
            Value::String(text) if AMOUNTS.contains(&name) => text.clone(),
            Value::String(text) if ["kind", "side", "status"].contains(&name) => {
                format!("\"{}\"", text.to_uppercase())
            }
            Value::Number(number) => format!("\"{number}\""),
            other => other.to_string(),
        }
    }
    write("", &serde_json::json!(record))
}
