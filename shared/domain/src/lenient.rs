//! Reads JSON values as venues ordinarily write them: a number quoted or not, an id as a string or a
//! number, an enum in any letter case. No error quotes the value, which could be an account's name.

use crate::{Decimal, DecimalError};
use serde::de::{self, DeserializeOwned, IntoDeserializer, value};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use std::borrow::Cow;

/// The most digits of a venue's amount on each side of the point: room for any product of two of ours.
pub(crate) const AMOUNT_DIGITS: u32 = 80;

/// A value, or the rest of a sentence that begins with the field's name.
pub(crate) type Field<T> = Result<T, String>;

/// Borrowed unless it has an escape.
#[derive(Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// A string, or a number's digits as they were written.
pub(crate) fn read_text(value: &RawValue) -> Field<Cow<'_, str>> {
    let json = value.get();
    if json.starts_with(|first: char| first == '-' || first.is_ascii_digit()) {
        return Ok(json.into());
    }
    serde_json::from_str(json).map(|Text(text)| text).map_err(|_| "must be a string or a number".into())
}

pub(crate) fn read_amount(value: &RawValue) -> Field<Decimal> {
    let text = read_text(value).map_err(|_| DecimalError::Malformed.to_string())?;
    Decimal::parse_as_written(&text, AMOUNT_DIGITS).map_err(|error| error.to_string())
}

pub(crate) fn read_whole_number(value: &RawValue) -> Field<u64> {
    let whole = value.get().parse().ok().or_else(|| read_amount(value).ok()?.to_string().parse().ok());
    whole.ok_or_else(|| "must be a whole number".into())
}

/// An enum's value in lower case, with underscores between its words.
pub(crate) fn read_word(value: &RawValue) -> Field<String> {
    let plain = |letter: char| if matches!(letter, '-' | ' ') { '_' } else { letter.to_ascii_lowercase() };
    Ok(read_text(value)?.trim().chars().take(64).map(plain).collect())
}

pub(crate) fn read_choice<T: DeserializeOwned>(value: &RawValue) -> Field<T> {
    T::deserialize(read_word(value)?.into_deserializer())
        .map_err(|_: value::Error| "is none of the values that the protocol allows".into())
}

fn with<'de, D: Deserializer<'de>, T>(json: D, read: impl Fn(&RawValue) -> Field<T>) -> Result<T, D::Error> {
    read(&Box::<RawValue>::deserialize(json)?).map_err(de::Error::custom)
}

// The functions below are for `#[serde(deserialize_with)]`.

pub fn text<'de, D: Deserializer<'de>>(json: D) -> Result<String, D::Error> {
    with(json, |value| read_text(value).map(Into::into))
}

pub fn optional_text<'de, D: Deserializer<'de>>(json: D) -> Result<Option<String>, D::Error> {
    with(json, |value| (value.get() != "null").then(|| read_text(value).map(Into::into)).transpose())
}

pub fn amount<'de, D: Deserializer<'de>>(json: D) -> Result<Decimal, D::Error> {
    with(json, read_amount)
}

pub fn whole_number<'de, D: Deserializer<'de>>(json: D) -> Result<u64, D::Error> {
    with(json, read_whole_number)
}

pub fn choice<'de, D: Deserializer<'de>, T: DeserializeOwned>(json: D) -> Result<T, D::Error> {
    with(json, read_choice)
}

/// A venue may list features that this release does not know, and they are skipped.
pub fn features<'de, D: Deserializer<'de>>(json: D) -> Result<crate::Features, D::Error> {
    let listed = Option::<Vec<Box<RawValue>>>::deserialize(json)?.unwrap_or_default();
    Ok(listed.iter().filter_map(|feature| read_choice(feature).ok()).collect())
}

/// A ref that the ledger gave, which a venue may have stored as a UUID.
pub fn reference<'de, D: Deserializer<'de>>(json: D) -> Result<crate::Ref, D::Error> {
    with(json, |value| crate::Ref::echoed(&read_text(value)?).ok_or_else(|| "must be 32 hex digits".into()))
}
