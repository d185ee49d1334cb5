//! What operators read and do. Each action commits together with its line in the append-only record.
//!
//! Who may do what is the console's business: nothing here checks a role.

/// Runs `$work`, which makes a decision, on a connection of its own. A refusal leaves the transaction
/// open, and closing the connection rolls it back.
macro_rules! decide {
    ($store:expr, |$db:ident| $work:expr) => {{
        let mut session = $store.session();
        attempt!(session, |$db| async {
            match $work.await {
                Err($crate::operator::ActionError::Store(error)) => Err(error),
                outcome => Ok(outcome),
            }
        })?
    }};
}

mod actions;
mod attest;
mod erasure;
mod escalations;
mod fundings;
mod gate;
mod halts;
mod incidents;
mod passes;
mod people;
mod proposals;
mod samples;
mod status;

pub use erasure::Subject;
pub use passes::Pass;
pub use people::{Member, Token};
pub use samples::{Plot, SAMPLE_EVERY};

use crate::rows::{Columns, Query, column};
use domain::{Ref, TenantId};
use protocol::problem::{Problem, ProblemCode};
use sqlx::postgres::PgRow;

/// Whose rows a read may return.
#[derive(Clone, Debug)]
pub struct Sight {
    pub tenants: Vec<TenantId>,
    /// Also those that belong to no tenant.
    pub venue_wide: bool,
}

impl Sight {
    /// A statement whose `$1` is the tenants' ids.
    fn query(&self, sql: &'static str) -> Query<'static> {
        sqlx::query(sql).bind(column(&self.tenants, |tenant| tenant.0))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// The position of the last row of the page before.
    pub cursor: Option<i64>,
    pub limit: u32,
}

impl Page {
    /// One more than the limit, to learn whether another page follows.
    fn rows(self) -> i64 {
        i64::from(self.limit) + 1
    }

    /// The page's items and the next cursor, from rows that begin with their position.
    fn read<T>(
        self,
        rows: &[PgRow],
        item: impl Fn(Columns) -> crate::Result<T>,
    ) -> crate::Result<(Vec<T>, Option<String>)> {
        let (page, beyond) = rows.split_at(rows.len().min(self.limit as usize));
        let last = page.last().filter(|_| !beyond.is_empty());
        let cursor = last.map(|row| Columns::of(row).get::<i64>()).transpose()?;
        let items = page.iter().map(Columns::of).map(item).collect::<crate::Result<_>>()?;
        Ok((items, cursor.map(|position| position.to_string())))
    }
}

impl Columns<'_> {
    fn optional_ref(&mut self) -> crate::Result<Option<Ref>> {
        Ok(self.get::<Option<uuid::Uuid>>()?.map(|reference| Ref(reference.into_bytes())))
    }

    /// The value of a `count(*)`.
    fn total(&mut self) -> crate::Result<u64> {
        Ok(self.get::<i64>()?.unsigned_abs())
    }
}

pub type Acted<T> = Result<T, ActionError>;

#[derive(Debug, thiserror::Error)]
pub enum ActionError {
    /// Nothing was changed.
    #[error("{}", .0.detail)]
    Refused(Box<Problem>),
    #[error(transparent)]
    Store(#[from] crate::Error),
}

impl ActionError {
    pub fn new(code: ProblemCode, detail: impl Into<String>) -> Self {
        Problem::new(code, detail).into()
    }

    /// The same whether it does not exist or is another tenant's.
    pub fn no_such(thing: &str) -> Self {
        Self::new(ProblemCode::NotFound, format!("there is no such {thing}"))
    }

    fn conflict(detail: impl Into<String>) -> Self {
        Self::new(ProblemCode::Conflict, detail)
    }
}

impl From<Problem> for ActionError {
    fn from(problem: Problem) -> Self {
        Self::Refused(Box::new(problem))
    }
}

impl From<sqlx::Error> for ActionError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}
