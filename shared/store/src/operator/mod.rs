//! What operators read and do. Each action commits together with its entry in the append-only record.
//!
//! Who may do what is the console's business: nothing here checks a role.

/// Runs `$work`, which makes a decision, on a connection of its own. A refusal leaves the transaction
/// open, and closing the connection rolls it back.
macro_rules! decide {
    ($store:expr, |$db:ident| $work:expr) => {{
        let store = $store.for_one_use();
        retry_on_conflict!(store, |$db| async {
            match $work.await {
                Err($crate::operator::ActionError::Store(error)) => Err(error),
                result => Ok(result),
            }
        })?
    }};
}

mod actions;
mod cancels;
mod chores;
mod erasure;
mod escalations;
mod forms;
mod fundings;
mod gate;
mod halts;
mod incidents;
mod keys;
mod passes;
mod people;
mod proposals;
mod samples;
mod search;
mod sessions;
mod status;

pub(crate) use actions::NewAction;
pub use actions::{ADMINISTRATOR, LEDGER};
pub use erasure::Subject;
pub use forms::{FormId, FormState};
pub use keys::new_secret;
pub use passes::Pass;
pub use people::{Member, Token};
pub use proposals::Proposer;
pub use samples::{Plot, SAMPLE_EVERY};

use crate::rows::column;
use domain::{AttestationRefusal, NotCancelable, TenantId};
use protocol::problem::{Problem, ProblemCode};

/// Whose rows a read may return.
#[derive(Clone, Debug)]
pub struct Visibility {
    pub tenants: Vec<TenantId>,
    /// Also those that belong to no tenant.
    pub venue_wide: bool,
}

impl Visibility {
    fn tenant_ids(&self) -> Vec<i32> {
        column(&self.tenants, |tenant| tenant.0)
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

    /// Cuts off the row beyond the page, and returns the next cursor if there was one.
    fn cut<T>(self, rows: &mut Vec<T>, position: impl Fn(&T) -> i64) -> Option<String> {
        let has_more = rows.len() > self.limit as usize;
        rows.truncate(self.limit as usize);
        rows.last().filter(|_| has_more).map(|last| position(last).to_string())
    }
}

pub type ActionResult<T> = Result<T, ActionError>;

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

    pub fn conflict(detail: impl Into<String>) -> Self {
        Self::new(ProblemCode::Conflict, detail)
    }
}

impl From<Problem> for ActionError {
    fn from(problem: Problem) -> Self {
        Self::Refused(Box::new(problem))
    }
}

impl From<AttestationRefusal> for ActionError {
    fn from(refusal: AttestationRefusal) -> Self {
        match refusal {
            AttestationRefusal::NoSuchIntent => Self::no_such("intent"),
            AttestationRefusal::InvalidRecord(complaint) => Problem::invalid("record", complaint).into(),
            AttestationRefusal::NotInDoubt(_) | AttestationRefusal::Outdated(_) => {
                Self::conflict(refusal.to_string())
            }
        }
    }
}

impl From<NotCancelable> for ActionError {
    fn from(refusal: NotCancelable) -> Self {
        match refusal {
            NotCancelable::NoSuchIntent => Self::no_such("intent"),
            NotCancelable::NotAnOrder(_) | NotCancelable::Closed(_) => Self::conflict(refusal.to_string()),
        }
    }
}

impl From<sqlx::Error> for ActionError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}
