//! Reads a record from a venue's JSON. A field that moves money must be readable, and an error names it.
//! Any other field is left out if it is not, because it must never cost the record its fill.

use super::{Fill, Record, RecordStatus, is_name};
use crate::lenient::{Field, read_amount, read_choice, read_text, read_whole_number, read_word};
use crate::{Decimal, Kind, Reason, Ref, Timestamp};
use chrono::Datelike;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use std::collections::BTreeMap;

type Member<'a> = Option<&'a RawValue>;

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct RawRecord<'a> {
    tenant: Member<'a>,
    r#ref: Member<'a>,
    payload_hash: Member<'a>,
    kind: Member<'a>,
    account: Member<'a>,
    instrument: Member<'a>,
    version: Member<'a>,
    at: Member<'a>,
    status: Member<'a>,
    reason: Member<'a>,
    venue_order_id: Member<'a>,
    side: Member<'a>,
    quantity: Member<'a>,
    price: Member<'a>,
    filled_quantity: Member<'a>,
    filled_notional: Member<'a>,
    fees: Member<'a>,
    last_fill: Member<'a>,
    target: Member<'a>,
}

impl Record {
    /// Reads a record and checks that it can be booked. The error says why not.
    pub fn parse(json: &str) -> Result<Self, String> {
        read(json, None, Nesting::Outer)
    }

    /// The same for a record that an operator wrote. A field that would be left out is an error, since `fee` for
    /// `fees` would book the wrong money.
    pub fn parse_typed(json: &str) -> Result<Self, String> {
        let record = Self::parse(json)?;
        let written = serde_json::from_str(json).map_err(|error| error.to_string())?;
        match left_out(&written, &serde_json::json!(record)) {
            Some(path) => {
                Err(format!("`{path:.80}` is not a field of a record, or its value cannot be read"))
            }
            None => Ok(record),
        }
    }

    /// The same for a record that came from a venue at `received_at`, which stands in for an unreadable `at`.
    pub fn parse_received(json: &str, received_at: Timestamp) -> Result<Self, String> {
        read(json, Some(received_at), Nesting::Outer)
    }
}

/// The path of the first field that has a value in `written` and is missing from `read`.
fn left_out(written: &Value, read: &Value) -> Option<String> {
    let is_given = |value: &Value| !value.is_null() && value != "" && *value != serde_json::json!({});
    written.as_object()?.iter().filter(|(_, value)| is_given(value)).find_map(|(name, value)| {
        match read.get(name) {
            Some(kept) => left_out(value, kept).map(|path| format!("{name}.{path}")),
            None => Some(name.clone()),
        }
    })
}

#[derive(PartialEq)]
enum Nesting {
    Outer,
    Target,
}

fn read(json: &str, received_at: Option<Timestamp>, nesting: Nesting) -> Result<Record, String> {
    // Serde would also read an array, by position, and its complaint about a string would quote it.
    if !json.trim_start().starts_with('{') {
        return Err("a record must be a JSON object".into());
    }
    let raw: RawRecord = serde_json::from_str(json).map_err(|error| error.to_string())?;
    let payload_hash = raw.payload_hash.and_then(|value| read_text(value).ok()?.trim().parse().ok());
    let name = required("ref", raw.r#ref, read_text)?;
    let echoed = payload_hash.and_then(|_| Ref::echoed(&name));
    let (status, implied_reason) = required("status", raw.status, status)?;
    let target = match raw.target.filter(|value| !is_blank(value) && value.get() != "{}") {
        None => None,
        Some(_) if nesting == Nesting::Target => return Err("an order has no `target`".into()),
        Some(target) => Some(
            read(target.get(), received_at, Nesting::Target).map_err(|why| format!("in `target`: {why}"))?,
        ),
    };
    let record = Record {
        tenant: required("tenant", raw.tenant, read_text)?.into(),
        reference: echoed.unwrap_or_else(|| Ref::of_venues_own(&name)),
        payload_hash,
        kind: optional("kind", raw.kind, read_choice)?.unwrap_or(Kind::Place),
        account: required("account", raw.account, read_text)?.into(),
        instrument: required("instrument", raw.instrument, read_text)?.into(),
        version: required("version", raw.version, read_whole_number)?,
        at: raw.at.and_then(time).or(received_at).ok_or("`at` must be an RFC 3339 time")?,
        status,
        reason: raw.reason.and_then(reason).or(implied_reason),
        venue_order_id: raw.venue_order_id.and_then(text),
        side: optional("side", raw.side, read_choice)?,
        quantity: optional("quantity", raw.quantity, read_amount)?,
        price: optional("price", raw.price, read_amount)?,
        filled_quantity: optional("filled_quantity", raw.filled_quantity, read_amount)?,
        filled_notional: optional("filled_notional", raw.filled_notional, read_amount)?,
        fees: optional("fees", raw.fees, fees)?,
        last_fill: raw.last_fill.and_then(fill),
        target: target.map(Box::new),
    };
    record.check()?;
    Ok(record)
}

/// Some languages write a field that is not set as an empty string.
fn is_blank(value: &RawValue) -> bool {
    value.get() == "\"\""
}

fn optional<'a, T>(
    name: &str,
    member: Member<'a>,
    read: fn(&'a RawValue) -> Field<T>,
) -> Result<Option<T>, String> {
    let value = member.filter(|value| !is_blank(value)).map(read);
    value.transpose().map_err(|complaint| format!("`{name}` {complaint}"))
}

fn required<'a, T>(name: &str, member: Member<'a>, read: fn(&'a RawValue) -> Field<T>) -> Result<T, String> {
    optional(name, member, read)?.ok_or_else(|| format!("`{name}` is missing"))
}

fn text(value: &RawValue) -> Option<String> {
    read_text(value).ok().filter(|text| !text.is_empty()).map(Into::into)
}

fn time(value: &RawValue) -> Option<Timestamp> {
    read_text(value).ok()?.trim().parse().ok().filter(|time: &Timestamp| (1..=9999).contains(&time.year()))
}

fn status(value: &RawValue) -> Field<(RecordStatus, Option<Reason>)> {
    Ok(match read_word(value)?.as_str() {
        "live" | "new" | "open" => (RecordStatus::Live, None),
        "partial" | "partially_filled" | "partiallyfilled" => (RecordStatus::Partial, None),
        "filled" => (RecordStatus::Filled, None),
        "canceled" | "cancelled" => (RecordStatus::Canceled, None),
        "expired" => {
            (RecordStatus::Canceled, Some(Reason { code: "expired".into(), message: String::new() }))
        }
        "rejected" => (RecordStatus::Rejected, None),
        "applied" => (RecordStatus::Applied, None),
        _ => return Err("must be live, partial, filled, canceled, expired, rejected or applied".into()),
    })
}

/// An object with a code and a message, or a bare code.
fn reason(value: &RawValue) -> Option<Reason> {
    #[derive(Deserialize)]
    #[serde(bound(deserialize = "'de: 'a"))]
    struct RawReason<'a> {
        code: Member<'a>,
        message: Member<'a>,
    }
    let raw = serde_json::from_str(value.get()).unwrap_or(RawReason { code: Some(value), message: None });
    match (raw.code.and_then(text), raw.message.and_then(text)) {
        (None, None) => None,
        (code, message) => Some(Reason {
            code: code.unwrap_or_else(|| "other".into()),
            message: message.unwrap_or_default(),
        }),
    }
}

fn fees(value: &RawValue) -> Field<BTreeMap<String, Decimal>> {
    // PHP and Lua write an empty map as an empty list.
    if value.get() == "[]" {
        return Ok(BTreeMap::new());
    }
    let by_asset: BTreeMap<String, &RawValue> =
        serde_json::from_str(value.get()).map_err(|_| "must be an object of amounts by asset")?;
    by_asset.into_iter().map(|(asset, fee)| Ok((asset, read_amount(fee)?))).collect()
}

/// The record's totals carry the money, so a fill that cannot be read is only missing from the history.
fn fill(value: &RawValue) -> Option<Fill> {
    #[derive(Deserialize)]
    #[serde(bound(deserialize = "'de: 'a"))]
    struct RawFill<'a> {
        fill_id: &'a RawValue,
        quantity: &'a RawValue,
        price: &'a RawValue,
    }
    let raw: RawFill = serde_json::from_str(value.get()).ok()?;
    Some(Fill {
        fill_id: text(raw.fill_id).filter(|id| is_name(id))?,
        quantity: read_amount(raw.quantity).ok().filter(Decimal::is_positive)?,
        price: read_amount(raw.price).ok()?,
    })
}
