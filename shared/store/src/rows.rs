//! Between rows and `domain`'s types. Decimals and enums travel as text.

use crate::{Error, Result};
use domain::{
    AccountKey, Format, Intent, IntentKey, LATEST_FORMAT, PayloadHash, Permit, Ref, Route, Row, Submission,
    TenantId, Timestamp,
};
use std::{any::type_name, fmt::Write, str::FromStr};
use uuid::Uuid;

#[derive(sqlx::FromRow)]
pub(crate) struct IntentRow {
    pub tenant_id: i32,
    pub reference: Uuid,
    pub seq: i64,
    pub format: Format,
    pub intent_id: Option<String>,
    #[sqlx(rename = "kind!")]
    pub kind: String,
    pub payload: Option<String>,
    pub payload_hash: Option<Vec<u8>>,
    pub erased: bool,
    pub expired: bool,
    pub actor: Option<String>,
    pub account_key: Option<Uuid>,
    pub account: Option<String>,
    pub instrument: Option<String>,
    pub side: Option<String>,
    pub venue: Option<String>,
    pub target: Option<Uuid>,
    pub received_at: Timestamp,
    pub deadline: Option<Timestamp>,
    pub traceparent: Option<String>,
    #[sqlx(rename = "state!")]
    pub state: String,
    pub revision: i32,
    pub claims: Vec<Timestamp>,
    pub permit_at: Option<Timestamp>,
    pub permit_journal: Option<i32>,
    pub changed_at: Timestamp,
    pub last_step_basis: Option<String>,
    #[sqlx(rename = "hold!")]
    pub hold: String,
    pub due_at: Option<Timestamp>,
    pub progress: Option<String>,
}

impl IntentRow {
    /// A decision rewrites the row, so it must understand all of it.
    pub fn for_decision(self) -> Row {
        let key = intent_key(self.tenant_id, self.reference);
        match self.decode() {
            Ok((intent, true)) => Row::Readable(Box::new(intent)),
            Ok((_, false)) | Err(_) => {
                tracing::warn!(r#ref = %key.reference, "an intent's row is from a later release, or corrupt");
                Row::Unreadable(key)
            }
        }
    }

    /// A read leaves out the progress or the last step if it cannot understand them, and still shows the state.
    pub fn for_reading(self) -> Result<Intent> {
        self.decode().map(|(intent, _)| intent)
    }

    /// The intent, and whether it has all that the row says.
    fn decode(self) -> Result<(Intent, bool)> {
        let payload = self.payload.as_ref().map(|text| Submission::parse(text.as_bytes())).transpose();
        let progress = self.progress.map(|text| serde_json::from_str(&text)).transpose();
        let last_step_basis = parse_optional(self.last_step_basis);
        let is_whole =
            self.format <= LATEST_FORMAT && payload.is_ok() && progress.is_ok() && last_step_basis.is_ok();
        let intent = Intent {
            key: intent_key(self.tenant_id, self.reference),
            seq: self.seq,
            id: parse_optional(self.intent_id)?,
            kind: parse(&self.kind)?,
            payload: payload.unwrap_or_default().map(|stored| stored.payload),
            payload_text: self.payload.map(Into::into),
            hash: self.payload_hash.map(bytes).transpose()?.map(PayloadHash),
            erased: self.erased,
            expired: self.expired,
            actor: self.actor.and_then(|json| serde_json::from_str(&json).ok()),
            route: Route {
                account_key: self.account_key.map(account_key),
                account: self.account,
                instrument: self.instrument,
                side: parse_optional(self.side)?,
                venue: self.venue,
            },
            target: self.target.map(reference),
            received_at: self.received_at,
            deadline: self.deadline,
            traceparent: parse_optional(self.traceparent).unwrap_or_default(),
            state: parse(&self.state)?,
            revision: self.revision.unsigned_abs(),
            claims: self.claims,
            permit: self.permit_at.map(|at| Permit { at, journal: self.permit_journal }),
            changed_at: self.changed_at,
            last_step_basis: last_step_basis.unwrap_or_default(),
            hold: parse(&self.hold)?,
            due_at: self.due_at,
            progress: progress.unwrap_or_default().unwrap_or_default(),
        };
        Ok((intent, is_whole))
    }
}

pub(crate) fn parse<T: FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| Error::Corrupt(type_name::<T>()))
}

pub(crate) fn parse_optional<T: FromStr>(text: Option<String>) -> Result<Option<T>> {
    text.as_deref().map(parse).transpose()
}

pub(crate) fn bytes<const N: usize>(stored: Vec<u8>) -> Result<[u8; N]> {
    stored.try_into().map_err(|_| Error::Corrupt("digest"))
}

pub(crate) fn reference(stored: Uuid) -> Ref {
    Ref(stored.into_bytes())
}

pub(crate) fn account_key(stored: Uuid) -> AccountKey {
    AccountKey(stored.into_bytes())
}

pub(crate) fn intent_key(tenant_id: i32, stored_ref: Uuid) -> IntentKey {
    IntentKey { tenant: TenantId(tenant_id), reference: reference(stored_ref) }
}

pub(crate) fn uuid(bytes: [u8; 16]) -> Uuid {
    Uuid::from_bytes(bytes)
}

pub(crate) fn text(value: &impl ToString) -> String {
    value.to_string()
}

/// One array parameter of a batch.
pub(crate) fn column<'a, T, V>(items: &'a [T], value: impl Fn(&'a T) -> V) -> Vec<V> {
    items.iter().map(value).collect()
}

/// The tenant ids and the refs, as two array parameters.
pub(crate) fn key_columns(keys: impl IntoIterator<Item = IntentKey>) -> (Vec<i32>, Vec<Uuid>) {
    keys.into_iter().map(|key| (key.tenant.0, uuid(key.reference.0))).unzip()
}

/// An item of an [`array_literal`] that may be any text.
pub(crate) fn quoted(item: &str) -> String {
    format!("\"{}\"", item.replace('\\', "\\\\").replace('"', "\\\""))
}

/// A list within a batch, since a PostgreSQL array cannot be ragged. Its items must need no quoting.
pub(crate) fn array_literal(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut literal = String::from("{");
    for (index, item) in items.into_iter().enumerate() {
        write!(literal, "{}{item}", if index == 0 { "" } else { "," }).expect("a string grows");
    }
    literal + "}"
}
