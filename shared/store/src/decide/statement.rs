//! One statement that writes to several tables, so that a decision's writes share a round trip. Each part is a file
//! of its own, checked at compile time, and each of its parameters is a column that travels as one array.
//! The parts cannot see each other's rows, and no two may touch the same row.

use crate::Result;
use sqlx::postgres::PgArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, PgConnection, Postgres, Type, query_with};
use std::fmt::Write;

/// Adds the statement in `$file`, unless there are no `$rows`. The columns are listed in the order of its
/// parameters, under the names that it gives them.
macro_rules! add_part {
    ($statement:expr, $file:literal, $row:pat in $rows:expr, { $($name:literal: $value:expr,)+ }) => {{
        let rows = $rows;
        if false {
            // This never runs. It has sqlx check the file against the schema.
            drop(sqlx::query_file!($file, $(add_part!(@column $row, rows, $value) as _),+));
        }
        if !rows.is_empty() {
            $statement.begin_part(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", $file)));
            $($statement.bind($name, add_part!(@column $row, rows, $value));)+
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
}

impl Statement {
    /// Each file numbers its parameters from 1, so they are renumbered to follow those of the parts before it.
    pub fn begin_part(&mut self, part: &'static str) {
        let earlier = self.arguments.len();
        let opening = if self.sql.is_empty() { "WITH" } else { "," };
        let mut pieces = part.split('$');
        write!(self.sql, "{opening} part{earlier} AS ({}", pieces.next().unwrap_or_default())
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

    pub async fn execute(self, db: &mut PgConnection) -> Result<()> {
        if !self.sql.is_empty() {
            // The text comes from this crate's own files, and every value is a parameter.
            query_with(AssertSqlSafe(self.sql + " SELECT"), self.arguments).execute(db).await?;
        }
        Ok(())
    }
}
