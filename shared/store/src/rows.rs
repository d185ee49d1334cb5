//! Between rows and `domain`'s types. Decimals and enums travel as text.

use crate::Result;
use domain::{
    AccountKey, Fill, Holding, Intent, IntentKey, PayloadHash, Permit, Ref, Route, State, Submission,
    TenantId, Timestamp,
};
use sqlx::postgres::PgRow;
use sqlx::{Decode, Postgres, Row, Type};
use std::{error::Error, fmt::Write, str::FromStr};
use uuid::Uuid;

/// The columns that [`intent`] reads, from a table called `i`.
macro_rules! intent_columns {
    () => {
        "i.tenant_id, i.ref, i.seq, i.intent_id, i.kind::text, i.payload, i.payload_hash, i.erased,
         i.account_key, i.account, i.instrument, i.side::text, i.venue, i.target, i.received_at, i.deadline,
         i.traceparent, i.state::text, i.revision, i.claims, i.permit_at, i.permit_journal, i.changed_at,
         i.unfiled_basis, i.hold::text, i.due_at, i.progress"
    };
}
pub(crate) use intent_columns;

/// Reads a row's columns from left to right.
pub(crate) struct Columns<'r>(&'r PgRow, usize);

fn corrupt(error: impl Into<Box<dyn Error + Send + Sync>>) -> crate::Error {
    sqlx::Error::Decode(error.into()).into()
}

impl<'r> Columns<'r> {
    pub fn of(row: &'r PgRow) -> Self {
        Self(row, 0)
    }

    pub fn get<T: Decode<'r, Postgres> + Type<Postgres>>(&mut self) -> Result<T> {
        self.1 += 1;
        Ok(self.0.try_get_unchecked(self.1 - 1)?)
    }

    pub fn parse<T: FromStr<Err: Error + Send + Sync + 'static>>(&mut self) -> Result<T> {
        self.get::<&str>()?.parse().map_err(corrupt)
    }

    pub fn parse_optional<T: FromStr<Err: Error + Send + Sync + 'static>>(&mut self) -> Result<Option<T>> {
        self.get::<Option<&str>>()?.map(str::parse).transpose().map_err(corrupt)
    }

    /// An integer that is never negative.
    pub fn count(&mut self) -> Result<u32> {
        self.get::<i32>()?.try_into().map_err(corrupt)
    }

    /// `tenant_id, ref`
    pub fn key(&mut self) -> Result<IntentKey> {
        Ok(IntentKey { tenant: TenantId(self.get()?), reference: Ref(self.get::<Uuid>()?.into_bytes()) })
    }

    /// `tenant_id, account_key`, then an asset or instrument.
    pub fn holding(&mut self) -> Result<Holding> {
        Ok(Holding {
            tenant: TenantId(self.get()?),
            account: AccountKey(self.get::<Uuid>()?.into_bytes()),
            of: self.get()?,
        })
    }

    /// `fill_id, fill_quantity::text, fill_price::text`
    pub fn fill(&mut self) -> Result<Option<Fill>> {
        let (id, quantity, price) =
            (self.get::<Option<String>>()?, self.parse_optional()?, self.parse_optional()?);
        Ok(id.zip(quantity.zip(price)).map(|(fill_id, (quantity, price))| Fill { fill_id, quantity, price }))
    }

    /// [`intent_columns`]
    pub fn intent(&mut self) -> Result<Intent> {
        let payload = |text: &str| {
            Submission::parse(text.as_bytes()).map_err(|_| corrupt("a stored payload is unreadable"))
        };
        Ok(Intent {
            key: self.key()?,
            seq: self.get()?,
            id: self.parse_optional()?,
            kind: self.parse()?,
            payload: self.get::<Option<&str>>()?.map(payload).transpose()?.map(|stored| stored.payload),
            hash: self.get::<Option<[u8; 32]>>()?.map(PayloadHash),
            erased: self.get()?,
            route: Route {
                account_key: self.get::<Option<Uuid>>()?.map(|key| AccountKey(key.into_bytes())),
                account: self.get()?,
                instrument: self.get()?,
                side: self.parse_optional()?,
                venue: self.get()?,
            },
            target: self.get::<Option<Uuid>>()?.map(|target| Ref(target.into_bytes())),
            received_at: self.get()?,
            deadline: self.get()?,
            traceparent: self.get()?,
            state: self.parse()?,
            revision: self.count()?,
            claims: self.get()?,
            permit: {
                let (at, journal) = (self.get::<Option<Timestamp>>()?, self.get()?);
                at.map(|at| Permit { at, journal })
            },
            changed_at: self.get()?,
            unfiled_basis: self.parse_optional()?,
            hold: self.parse()?,
            due_at: self.get()?,
            progress: self
                .get::<Option<&str>>()?
                .map(serde_json::from_str)
                .transpose()
                .map_err(corrupt)?
                .unwrap_or_default(),
        })
    }
}

pub(crate) fn intents(rows: &[PgRow]) -> Result<Vec<Intent>> {
    rows.iter().map(|row| Columns::of(row).intent()).collect()
}

pub(crate) fn uuid(bytes: [u8; 16]) -> Uuid {
    Uuid::from_bytes(bytes)
}

/// One array parameter of a batch.
pub(crate) fn column<'a, T, V>(items: &'a [T], value: impl Fn(&'a T) -> V) -> Vec<V> {
    items.iter().map(value).collect()
}

pub(crate) fn text(value: &impl ToString) -> String {
    value.to_string()
}

pub(crate) type Query<'q> = sqlx::query::Query<'q, Postgres, sqlx::postgres::PgArguments>;

/// A statement whose first parameters are `tenant_id[]` and `ref[]`.
pub(crate) fn by_keys<T>(sql: &'static str, items: &[T], key: impl Fn(&T) -> IntentKey) -> Query<'static> {
    sqlx::query(sql)
        .bind(column(items, |it| key(it).tenant.0))
        .bind(column(items, |it| uuid(key(it).reference.0)))
}

/// A statement whose first parameters are `tenant_id[]`, `account_key[]` and assets or instruments.
pub(crate) fn by_holdings<T>(
    sql: &'static str,
    items: &[T],
    holding: impl Fn(&T) -> &Holding,
) -> Query<'static> {
    sqlx::query(sql)
        .bind(column(items, |it| holding(it).tenant.0))
        .bind(column(items, |it| uuid(holding(it).account.0)))
        .bind(column(items, |it| holding(it).of.as_str()))
}

/// The value of the `shelf` column.
pub(crate) fn shelf(state: State) -> State {
    if state.is_in_transit() || state.is_open() { State::Received } else { state }
}

/// A list within a batch, since a Postgres array cannot be ragged. Its items must need no quoting.
pub(crate) fn array_literal(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut literal = String::from("{");
    for (index, item) in items.into_iter().enumerate() {
        write!(literal, "{}{item}", if index == 0 { "" } else { "," }).expect("a string grows");
    }
    literal + "}"
}
