//! Reads a submitted intent by meaning, not by spelling. Every error names its field.

use crate::lenient::{Field, Text};
use crate::{
    Action, Decimal, IntentId, Kind, OrderTerms, OrderType, Payload, Ref, Tag, Target, Timestamp,
    check_account, check_market_name,
};
use chrono::{DateTime, Datelike};
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde::{Deserialize, de};
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::fmt::Display;
use std::sync::LazyLock;
use utoipa::PartialSchema;
use utoipa::openapi::{RefOr, Schema};

/// The most digits of a quantity or price on each side of the point.
const AMOUNT_DIGITS: u32 = 18;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Submission {
    /// Absent when the `Idempotency-Key` header carries it.
    pub intent_id: Option<IntentId>,
    pub payload: Payload,
    /// On a cancel or amend, the account that its ids belong to. It is no part of the payload, so that the request is
    /// the same whether the body, the query or the key says so.
    pub id_account: Option<String>,
}

/// The message may quote the request: send it to the client and never log it.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct InvalidSubmission {
    pub field: Option<String>,
    pub message: String,
}

type Result<T> = std::result::Result<T, InvalidSubmission>;

fn invalid(field: &str, complaint: impl Display) -> InvalidSubmission {
    InvalidSubmission { field: Some(field.into()), message: format!("`{field}` {complaint}") }
}

/// The name of every field, in any kind of intent.
static FIELDS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let RefOr::T(Schema::Object(terms)) = OrderTerms::schema() else {
        unreachable!("a struct's schema is an object")
    };
    let others =
        ["intent_id", "kind", "target", "target_ref", "tag", "expected_version", "not_after", "replaces"];
    others.into_iter().map(String::from).chain(terms.properties.into_keys()).collect()
});

/// An object's members as written: repeats are kept, and numbers have not been through a float.
struct Members<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::with_capacity(FIELDS.len())))
    }
}

impl<'de> de::Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some((Text(name), value)) = map.next_entry()? {
            self.0.push((name, value));
        }
        Ok(self)
    }
}

impl<'a> Members<'a> {
    fn read(json: &'a [u8]) -> Result<Self> {
        let Members(mut members) = serde_json::from_slice(json).map_err(|error| InvalidSubmission {
            field: None,
            message: format!("the intent is not a JSON object: {error}"),
        })?;
        for (index, (name, _)) in members.iter().enumerate() {
            if !FIELDS.iter().any(|field| field == name) {
                let name: String = name.chars().take(64).collect();
                return Err(invalid(&name, format_args!("is not a field; they are {}", FIELDS.join(", "))));
            }
            if members[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(invalid(name, "is given twice"));
            }
        }
        members.retain(|(_, value)| value.get() != "null");
        Ok(Self(members))
    }

    fn optional<T>(&mut self, name: &str, read: fn(&RawValue) -> Field<T>) -> Result<Option<T>> {
        let Some(index) = self.0.iter().position(|(member, _)| member == name) else { return Ok(None) };
        read(self.0.swap_remove(index).1).map(Some).map_err(|complaint| invalid(name, complaint))
    }

    fn required<T>(&mut self, name: &str, read: fn(&RawValue) -> Field<T>) -> Result<T> {
        self.optional(name, read)?.ok_or_else(|| invalid(name, "is required"))
    }
}

impl Submission {
    pub fn parse(json: &[u8]) -> Result<Self> {
        let mut members = Members::read(json)?;
        let intent_id = members.optional("intent_id", intent_id)?;
        let action = match members.optional("kind", choice)?.unwrap_or(Kind::Place) {
            Kind::Place => Action::Place(order(&mut members)?),
            Kind::Cancel => Action::Cancel {
                target: target(&mut members)?,
                expected_version: members.optional("expected_version", version)?,
            },
            Kind::Amend => Action::Amend {
                target: target(&mut members)?,
                expected_version: members.required("expected_version", version)?,
                quantity: members.optional("quantity", amount)?,
                price: members.optional("price", amount)?,
            },
            Kind::CancelAll => Action::CancelAll {
                account: members.required("account", account)?,
                instrument: members.optional("instrument", instrument)?,
            },
        };
        let can_be_tagged = matches!(action, Action::Place(_) | Action::CancelAll { .. });
        let tag = if can_be_tagged { members.optional("tag", tag)? } else { None };
        let id_account = members.optional("account", account)?;
        let not_after = members.optional("not_after", time)?;
        let replaces = members.optional("replaces", self::intent_id)?;
        if let Some((name, _)) = members.0.first() {
            return Err(invalid(name, "does not belong to this kind of intent"));
        }
        if let Action::Amend { quantity: None, price: None, .. } = action {
            return Err(invalid("price", "or `quantity` is required in an amend"));
        }
        Ok(Self { intent_id, payload: Payload { action, not_after, replaces, tag }, id_account })
    }
}

fn order(members: &mut Members) -> Result<OrderTerms> {
    let order_type: OrderType = members.required("order_type", choice)?;
    let terms = OrderTerms {
        account: members.required("account", account)?,
        instrument: members.required("instrument", instrument)?,
        side: members.required("side", choice)?,
        order_type,
        quantity: members.optional("quantity", amount)?,
        quote_quantity: members.optional("quote_quantity", amount)?,
        price: members.optional("price", amount)?,
        stop_price: members.optional("stop_price", amount)?,
        time_in_force: members
            .optional("time_in_force", choice)?
            .unwrap_or(order_type.default_time_in_force()),
        expires_at: members.optional("expires_at", time)?,
        post_only: members.optional("post_only", flag)?.unwrap_or(false),
        reduce_only: members.optional("reduce_only", flag)?.unwrap_or(false),
    };
    terms.check().map_err(|(field, complaint)| invalid(field, complaint))?;
    Ok(terms)
}

fn target(members: &mut Members) -> Result<Target> {
    match (members.optional("target", intent_id)?, members.optional("target_ref", reference)?) {
        (Some(id), None) => Ok(Target::Id(id)),
        (None, Some(reference)) => Ok(Target::Ref(reference)),
        (None, None) => Err(invalid("target", "or `target_ref` is required")),
        (Some(_), Some(_)) => Err(invalid("target_ref", "cannot be given together with `target`")),
    }
}

fn text(value: &RawValue) -> Field<Cow<'_, str>> {
    serde_json::from_str(value.get()).map(|Text(text)| text).map_err(|_| "must be a string".into())
}

fn flag(value: &RawValue) -> Field<bool> {
    value.get().parse().map_err(|_| "must be true or false".into())
}

fn choice<T: DeserializeOwned>(value: &RawValue) -> Field<T> {
    let word: String = text(value)?.chars().take(64).map(|letter| letter.to_ascii_lowercase()).collect();
    let word = word.replace(['-', ' '], "_");
    T::deserialize(word.into_deserializer()).map_err(|error: value::Error| format!("has an {error}"))
}

fn intent_id(value: &RawValue) -> Field<IntentId> {
    text(value)?.parse().map_err(|error: crate::InvalidName| error.to_string())
}

fn reference(value: &RawValue) -> Field<Ref> {
    Ref::echoed(&text(value)?).ok_or_else(|| "must be an intent's `ref`: 32 hex digits".into())
}

fn tag(value: &RawValue) -> Field<Tag> {
    text(value)?.parse().map_err(|error: crate::InvalidName| error.to_string())
}

fn account(value: &RawValue) -> Field<String> {
    let name = text(value)?;
    check_account(&name).map_err(|error| error.to_string())?;
    Ok(name.into())
}

fn instrument(value: &RawValue) -> Field<String> {
    let name = text(value)?;
    // The first release recorded a dot segment as an unknown market, and stored payloads must stay readable.
    let plausible = check_market_name(&name).is_ok() || matches!(&*name, "." | "..");
    plausible.then(|| name.into()).ok_or_else(|| "must be a market's name, such as \"BTC-USD\"".into())
}

fn amount(value: &RawValue) -> Field<Decimal> {
    let amount = Decimal::from_json(value, AMOUNT_DIGITS).map_err(|error| error.to_string())?;
    amount.is_positive().then_some(amount).ok_or_else(|| "must be greater than zero".into())
}

fn version(value: &RawValue) -> Field<u64> {
    let whole = amount(value).ok().and_then(|amount| amount.to_string().parse().ok());
    whole.ok_or_else(|| "must be a whole number, 1 or more".into())
}

fn time(value: &RawValue) -> Field<Timestamp> {
    let time = DateTime::parse_from_rfc3339(text(value)?.trim()).ok().map(|time| time.to_utc());
    time.filter(|time| (1..=9999).contains(&time.year()))
        .ok_or_else(|| "must be an RFC 3339 time with a zone, such as \"2027-01-02T15:04:05Z\"".into())
}
