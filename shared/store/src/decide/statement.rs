//! One statement that writes to several tables, so that a decision's writes share a round trip. Each part is a file
//! of its own, checked at compile time, and each of its parameters is a column that travels as one array.
//! The parts cannot see each other's rows, and no two may touch the same row.

use crate::Result;
use sqlx::postgres::{PgArguments, PgRow};
use sqlx::{Arguments, AssertSqlSafe, Encode, PgConnection, Postgres, Row, Type, query_with};
use std::fmt::Write;

/// Adds the statement in `$file`, unless there are no `$rows`. The columns are listed in the order of its
/// parameters, under the names that it gives them. See [`Statement::return_as`] for `returning`.
macro_rules! add_part {
    (
        $statement:expr, $file:literal, $row:pat in $rows:expr, { $($name:literal: $value:expr,)+ }
        $(, returning $returned:expr)?
    ) => {{
        let rows = $rows;
        if false {
            // This never runs. It has sqlx check the file against the schema.
            drop(sqlx::query_file!($file, $(add_part!(@column $row, rows, $value) as _),+));
        }
        if !rows.is_empty() {
            $statement.begin_part(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $file)));
            $($statement.bind($name, add_part!(@column $row, rows, $value));)+
            $($statement.return_as($returned);)?
        }
    }};
    (@column $row:pat, $rows:ident, $value:expr) => {
        Vec::from_iter($rows.iter().map(|#[allow(unused_variables)] $row| $value))
    };
}

#[derive(Default)]
pub(super) struct Statement {
    sql: String,
    arguments: PgArguments,
    /// The name of the latest part.
    part: String,
    select_list: Vec<String>,
}

/// What the parts of a statement returned.
pub(super) struct Returned(Option<PgRow>);

impl Returned {
    /// Empty if there was no such part.
    pub fn get(&self, name: &str) -> Result<Vec<i64>> {
        match self.0.as_ref().filter(|row| row.try_column(name).is_ok()) {
            Some(row) => Ok(row.try_get(name)?),
            None => Ok(Vec::new()),
        }
    }
}

impl Statement {
    /// Each file numbers its parameters from 1, so they are renumbered to follow those of the parts before it.
    pub fn begin_part(&mut self, part: &'static str) {
        let earlier = self.arguments.len();
        let opening = if self.sql.is_empty() { "WITH" } else { "," };
        let mut pieces = part.split('$');
        self.part = format!("part{earlier}");
        write!(self.sql, "{opening} {} AS ({}", self.part, pieces.next().unwrap_or_default())
            .expect("a string grows");
        for (piece, number) in pieces.zip(earlier + 1..) {
            let rest = piece.trim_start_matches(|letter: char| letter.is_ascii_digit());
            write!(self.sql, "${number}{rest}").expect("a string grows");
        }
        self.sql.push(')');
    }

    pub fn bind<'a, T>(&mut self, name: &str, column: Vec<T>)
    where
        Vec<T>: Encode<'a, Postgres> + Type<Postgres>,
    {
        self.arguments.add(column).expect("a batch fits an array");
        debug_assert_eq!(
            self.name_of_parameter(self.arguments.len()),
            Some(name),
            "the columns are out of order"
        );
    }

    fn name_of_parameter(&self, number: usize) -> Option<&str> {
        let (_, rest) = self.sql.split_once(&format!("${number}:"))?;
        rest.split_once(" AS ")?.1.split([',', ')', '\n']).next()
    }

    /// The latest part returns one column of `bigint`, which [`Returned`] will have under `name`. Such parts run in
    /// their order, and before the others.
    pub fn return_as(&mut self, name: &'static str) {
        self.select_list.push(format!("ARRAY (TABLE {}) AS {name}", self.part));
    }

    pub async fn execute(self, db: &mut PgConnection) -> Result<Returned> {
        if self.sql.is_empty() {
            return Ok(Returned(None));
        }
        // The text comes from this crate's own files, and every value is a parameter.
        let sql = AssertSqlSafe(format!("{} SELECT {}", self.sql, self.select_list.join(", ")));
        Ok(Returned(query_with(sql, self.arguments).fetch_all(db).await?.pop()))
    }
}
