//! The operator API.

use crate::desk::Desk;
use axum::Router;
use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::post;
use protocol::operator::MAX_BODY_BYTES;
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, bearer, json, read_body};
use store::Store;
use store::operator::ActionError;

pub fn routes() -> Router<Store> {
    Router::new().route("/v1/tenants/{tenant}/fundings", post(fund))
}

async fn fund(
    State(store): State<Store>,
    Path(tenant): Path<String>,
    request: Request,
) -> Result<Response, ApiError> {
    let token = bearer(request.headers()).unwrap_or_default();
    let operator = store.operator_with_token(token).await.map_err(|error| problem(error.into()))?;
    let operator =
        operator.ok_or_else(|| Problem::new(ProblemCode::Unauthorized, "an operator token is needed"))?;
    let body = read_body(request.into_body(), MAX_BODY_BYTES).await?;
    let funding = serde_json::from_slice(&body)
        .map_err(|error| Problem::new(ProblemCode::InvalidRequest, error.to_string()))?;
    Ok(json(StatusCode::OK, &Desk { store, operator }.fund(&tenant, funding).await.map_err(problem)?))
}

fn problem(error: ActionError) -> ApiError {
    match error {
        ActionError::Refused(problem) => ApiError(problem),
        ActionError::Store(error) => {
            tracing::warn!(%error, "cannot serve an operator");
            Problem::new(ProblemCode::Unavailable, "the database did not answer").into()
        }
    }
}
