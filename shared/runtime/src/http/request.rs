//! Reading the parts of a request, with a problem document for each way to get them wrong.

use super::ApiError;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Query;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, Uri};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use protocol::problem::{Problem, ProblemCode};
use serde::de::DeserializeOwned;
use std::time::Duration;

const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// The whole body, if it has at most `limit` bytes and arrives in time.
pub async fn read_body(body: Body, limit: usize) -> Result<Bytes, ApiError> {
    let too_large = || Problem::new(ProblemCode::TooLarge, format!("the body is over {limit} bytes"));
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large().into());
    }
    let problem = match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, limit).collect()).await {
        Ok(Ok(collected)) => return Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => too_large(),
        Ok(Err(_)) => Problem::new(ProblemCode::InvalidRequest, "the body is cut short or badly framed"),
        Err(_) => Problem::new(
            ProblemCode::RequestTimeout,
            format!("the body took over {BODY_TIMEOUT:?} to arrive"),
        ),
    };
    Err(problem.into())
}

/// The token in `Authorization: Bearer <token>`.
pub fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim_start())
}

pub fn query<T: DeserializeOwned>(uri: &Uri) -> Result<T, ApiError> {
    match Query::try_from_uri(uri) {
        Ok(Query(parameters)) => Ok(parameters),
        Err(rejection) => Err(Problem::new(ProblemCode::InvalidRequest, rejection.body_text()).into()),
    }
}
