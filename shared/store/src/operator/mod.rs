//! What operators read and do. Each action commits together with its line in the append-only record.
//!
//! Who may do what is the console's business: nothing here checks a role.

mod actions;
mod fundings;
mod people;

use protocol::problem::{Problem, ProblemCode};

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
