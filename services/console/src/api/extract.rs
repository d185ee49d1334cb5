//! The parts of a request. Each way to get one wrong is a problem document.

use crate::failure::Failure;
use crate::service::OperatorService;
use axum::Json;
use axum::extract::{FromRequest, FromRequestParts, Path, Request};
use axum::http::request::Parts;
use protocol::operator::{MAX_BODY_BYTES, Operator};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{bearer, query, read_body};
use serde::de::DeserializeOwned;
use store::Store;

pub fn unauthorized() -> Failure {
    let detail = "send `Authorization: Bearer` with an operator token that is neither revoked nor expired";
    Problem::new(ProblemCode::Unauthorized, detail).into()
}

/// It comes first in every handler, so the token is checked before anything else is read.
impl FromRequestParts<Store> for OperatorService {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, store: &Store) -> Result<Self, Failure> {
        Ok(Self::open(store, operator(parts, store).await?).await?)
    }
}

/// In place of [`OperatorService`], for the few calls that the roles `fund` and `prices` may make.
pub struct AnyRole(pub OperatorService);

impl FromRequestParts<Store> for AnyRole {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, store: &Store) -> Result<Self, Failure> {
        Ok(Self(OperatorService::open_for_any_role(store, operator(parts, store).await?).await?))
    }
}

async fn operator(parts: &Parts, store: &Store) -> Result<Operator, Failure> {
    let token = bearer(&parts.headers).ok_or_else(unauthorized)?;
    store.operator_with_token(token).await?.ok_or_else(unauthorized)
}

pub struct Segments<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Segments<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(segments)| Self(segments)).map_err(|error| Failure::invalid(error.body_text()))
    }
}

pub struct Filter<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Filter<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        Ok(Self(query(&parts.uri)?))
    }
}

/// JSON, whatever the content type says. No body at all is an empty object.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Result<Self, Failure> {
        let (parts, body) = request.into_parts();
        let bytes = read_body(body, MAX_BODY_BYTES, bearer(&parts.headers)).await?;
        read_json(if bytes.is_empty() { b"{}" } else { &bytes }).map(Self)
    }
}

/// The error names the field at fault.
pub fn read_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    match Json::from_bytes(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)) {
        Ok(Json(value)) => Ok(value),
        Err(rejection) => {
            let cause = std::iter::successors(Some(&rejection as &dyn std::error::Error), |it| it.source());
            Err(Failure::invalid(cause.skip(1).take(1).map(ToString::to_string).collect()))
        }
    }
}
