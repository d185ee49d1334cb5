//! Why a request failed, for the API and the pages alike.

use axum::response::{IntoResponse, Response};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::ApiError;
use store::operator::ActionError;

pub struct Failure(pub Box<Problem>);

impl Failure {
    pub fn invalid(detail: String) -> Self {
        Problem::new(ProblemCode::InvalidRequest, detail).into()
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self(Box::new(problem))
    }
}

impl From<ApiError> for Failure {
    fn from(ApiError(problem): ApiError) -> Self {
        Self(problem)
    }
}

impl From<store::Error> for Failure {
    fn from(error: store::Error) -> Self {
        tracing::warn!(%error, "cannot serve an operator");
        let detail = "the database did not answer; if this was an action, check whether it took effect";
        Problem::new(ProblemCode::Unavailable, detail).into()
    }
}

impl From<ActionError> for Failure {
    fn from(error: ActionError) -> Self {
        match error {
            ActionError::Refused(problem) => Self(problem),
            ActionError::Store(error) => error.into(),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        ApiError(self.0).into_response()
    }
}
