//! The caller, and the ledger as a whole.

use super::Reply;
use super::extract::{AnyRole, Filter, unauthorized};
use crate::service::OperatorService;
use axum::Json;
use axum::http::HeaderMap;
use protocol::operator::{ActionFilter, Actions, Operator, SignInLink, Status};
use runtime::http::bearer;
use store::operator::Pass;

/// Say whose token this is
#[utoipa::path(get, path = "/v1/operator", tag = "ledger", responses((status = 200, description = "Done", body = Operator)))]
pub async fn operator(AnyRole(service): AnyRole) -> Reply<Operator> {
    Ok(Json(service.operator))
}

/// Count what is in doubt and what waits for a person
#[utoipa::path(get, path = "/v1/status", tag = "ledger", responses((status = 200, description = "Done", body = Status)))]
pub async fn status(service: OperatorService) -> Reply<Status> {
    Ok(Json(service.status().await?))
}

/// Read the append-only record of actions
#[utoipa::path(
    get, path = "/v1/actions", tag = "ledger",
    params(ActionFilter),
    responses((status = 200, description = "Done", body = Actions)),
)]
pub async fn actions(service: OperatorService, Filter(filter): Filter<ActionFilter>) -> Reply<Actions> {
    Ok(Json(service.actions(&filter).await?))
}

/// Make a one-time link that signs a browser in
#[utoipa::path(
    post, path = "/v1/sign-in-links", tag = "ledger",
    responses((status = 200, description = "Done", body = SignInLink)),
)]
pub async fn sign_in_link(service: OperatorService, headers: HeaderMap) -> Reply<SignInLink> {
    let token = bearer(&headers).unwrap_or_default();
    let link = service.store.issue_pass(token, Pass::Link).await?.ok_or_else(unauthorized)?;
    Ok(Json(SignInLink {
        path: format!("/sign-in/{link}"),
        expires_in_seconds: Pass::Link.lifetime().as_secs(),
    }))
}
