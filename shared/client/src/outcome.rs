//! What became of an intent, as far as anyone can know.

use crate::Error;
use crate::transport::Answer;
use domain::State;
use protocol::client::Intent;
use protocol::problem::ProblemCode;

/// The end of a submit or an abandon, retries included.
#[derive(Clone, Debug)]
#[must_use = "the outcome may be a rejection, or no verdict"]
pub struct Reply {
    pub outcome: Outcome,
    /// The HTTP status of the last attempt, if it had a reply.
    pub status: Option<u16>,
    /// The ledger already knew the id. In a batch, only a status of 200 shows that.
    pub replayed: bool,
}

/// Not a `Result`, so that `?` cannot turn doubt into failure.
#[derive(Clone, Debug)]
#[must_use = "the outcome may be a rejection, or no verdict"]
pub enum Outcome {
    /// The venue has confirmed it.
    Confirmed(Intent),
    /// It has no effect and never will. If it is still wanted, make a new request.
    Rejected(Intent),
    /// It may yet trade. Submit the same request again, read it, or abandon it; never use a new id.
    NoVerdict(Doubt),
    /// The id was used and its details have passed retention. This is how it ended.
    PastRetention(State),
    /// This call recorded nothing. That says nothing about an earlier call with the same id.
    BadRequest(Error),
}

#[derive(Clone, Debug)]
pub enum Doubt {
    /// The ledger has it: RECEIVED, DISPATCHING or UNKNOWN.
    Recorded(Box<Intent>),
    /// The ledger may or may not have it.
    Unanswered(Error),
}

impl From<Intent> for Outcome {
    fn from(intent: Intent) -> Self {
        match intent.state {
            state if state.is_unsettled() => Self::NoVerdict(Doubt::Recorded(intent.into())),
            state if state.is_negative() => Self::Rejected(intent),
            _ => Self::Confirmed(intent),
        }
    }
}

impl Outcome {
    /// The intent as the ledger last showed it.
    pub fn intent(&self) -> Option<&Intent> {
        match self {
            Self::Confirmed(intent) | Self::Rejected(intent) => Some(intent),
            Self::NoVerdict(Doubt::Recorded(intent)) => Some(intent),
            Self::NoVerdict(Doubt::Unanswered(_)) | Self::PastRetention(_) | Self::BadRequest(_) => None,
        }
    }

    pub fn error(&self) -> Option<&Error> {
        match self {
            Self::NoVerdict(Doubt::Unanswered(error)) | Self::BadRequest(error) => Some(error),
            _ => None,
        }
    }

    /// `in_doubt`: an earlier attempt may have been recorded, and a refusal of this one cannot undo that.
    pub(crate) fn of(result: Result<Intent, Error>, in_doubt: bool) -> Self {
        let error = match result {
            Ok(intent) => return intent.into(),
            Err(error) => error,
        };
        let refused = !error.is_transient() && error.status().is_none_or(|status| status >= 400);
        match error.problem().map(|problem| (problem.code, problem.state)) {
            Some((ProblemCode::IntentExpired, Some(state))) => Self::PastRetention(state),
            // An id is bound for ever, so no attempt with this content was recorded either.
            Some((ProblemCode::PayloadConflict, _)) => Self::BadRequest(error),
            _ if refused && !in_doubt => Self::BadRequest(error),
            _ => Self::NoVerdict(Doubt::Unanswered(error)),
        }
    }
}

impl Reply {
    pub(crate) fn of(answer: Result<Answer, Error>, in_doubt: bool) -> Self {
        let (status, replayed) = match &answer {
            Ok(answer) => (Some(answer.status), answer.replayed),
            Err(error) => (error.status(), false),
        };
        Self { outcome: Outcome::of(answer.and_then(|answer| answer.read()), in_doubt), status, replayed }
    }
}
