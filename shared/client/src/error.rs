//! Why a call has no result. No error holds a URL or a key, and none is a verdict on an intent.

use protocol::problem::{Problem, ProblemCode};
use std::error::Error as _;
use std::iter;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// The call was not made.
    #[error("{0}")]
    Invalid(String),
    #[error("no reply from the ledger: {0}")]
    NoReply(String),
    #[error("{0}")]
    Problem(Box<Problem>),
    /// A reply that is not the ledger's, such as a proxy's error page or a redirect.
    #[error("the reply, with status {0}, is not one of the ledger's; check the URL")]
    Unexpected(u16),
}

impl Error {
    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Problem(problem) => Some(problem),
            Self::Invalid(_) | Self::NoReply(_) | Self::Unexpected(_) => None,
        }
    }

    pub fn code(&self) -> Option<ProblemCode> {
        self.problem().map(|problem| problem.code)
    }

    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Problem(problem) => Some(problem.status),
            Self::Unexpected(status) => Some(*status),
            Self::Invalid(_) | Self::NoReply(_) => None,
        }
    }

    /// The same call may succeed later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::NoReply(_)) || self.status().is_some_and(is_transient)
    }
}

pub(crate) fn is_transient(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..)
}

/// Only the root cause is kept: the outer errors name the URL, and with it an intent's id.
impl From<reqwest::Error> for Error {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        let root = iter::successors(error.source(), |&cause| cause.source()).last();
        Self::NoReply(root.unwrap_or(&error).to_string())
    }
}
