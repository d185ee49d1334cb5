//! One statement that writes to several tables, so that a decision's writes share a round trip. Each
//! column travels as one array. Its parts cannot see each other's rows, and none may touch a row twice.

use crate::Result;
use sqlx::postgres::PgArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, PgConnection, Postgres, Type, query_with};

#[derive(Default)]
pub(super) struct Statement {
    parts: Vec<String>,
    arguments: PgArguments,
}

pub(super) struct Rows<'s, 'a, T> {
    statement: &'s mut Statement,
    items: &'a [T],
    names: Vec<&'static str>,
    values: Vec<String>,
}

impl Statement {
    /// With no items, the part is left out.
    pub fn rows<'a, T>(&mut self, items: &'a [T]) -> Rows<'_, 'a, T> {
        Rows { statement: self, items, names: Vec::new(), values: Vec::new() }
    }

    pub async fn execute(self, db: &mut PgConnection) -> Result<()> {
        if !self.parts.is_empty() {
            // Only this crate's own names and numbers go into the text.
            let sql = AssertSqlSafe(format!("WITH {} SELECT", self.parts.join(", ")));
            query_with(sql, self.arguments).execute(db).await?;
        }
        Ok(())
    }
}

impl<'a, T> Rows<'_, 'a, T> {
    /// `column` is a name or, where the values are text that Postgres must convert, `name::type`.
    pub fn with<V>(mut self, column: &'static str, value: impl Fn(&'a T) -> V) -> Self
    where
        Vec<V>: Encode<'a, Postgres> + Type<Postgres>,
    {
        if !self.items.is_empty() {
            let arguments = &mut self.statement.arguments;
            arguments.add(self.items.iter().map(value).collect::<Vec<_>>()).expect("a batch fits an array");
            let (name, cast) = column.split_at(column.find(':').unwrap_or(column.len()));
            // In a select list `unnest` streams. In FROM it would first copy each array into a table.
            self.values.push(format!("unnest(${}){cast} AS {name}", arguments.len()));
            self.names.push(name);
        }
        self
    }

    pub fn insert(self, table: &str, on_conflict: &str) {
        let (names, values) = (self.names.join(", "), self.values.join(", "));
        self.add(|| format!("INSERT INTO {table} ({names}) SELECT {values} {on_conflict}"));
    }

    /// The first two columns are the key.
    pub fn update(self, table: &str) {
        let Some(([one, other], rest)) = self.names.split_first_chunk() else { return };
        let changes = Vec::from_iter(rest.iter().map(|name| format!("{name} = new.{name}"))).join(", ");
        let key = format!("(old.{one}, old.{other}) = (new.{one}, new.{other})");
        let values = self.values.join(", ");
        self.add(|| format!("UPDATE {table} old SET {changes} FROM (SELECT {values}) new WHERE {key}"));
    }

    fn add(self, sql: impl FnOnce() -> String) {
        let parts = &mut self.statement.parts;
        if !self.items.is_empty() {
            parts.push(format!("part{} AS ({})", parts.len(), sql()));
        }
    }
}
