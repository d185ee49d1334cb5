//! Finding an intent, and acting on it.

use super::Reply;
use super::extract::{Body, Segments};
use crate::service::OperatorService;
use axum::Json;
use domain::Ref;
use protocol::operator::{
    Assignment, Attestation, Comment, IntentDetail, IntentSummary, Matches, Proposal, Search, Why,
};

type IntentPath = Segments<(String, Ref)>;

/// Find intents by ref, by a client's or a venue's id, or by account
#[utoipa::path(
    post, path = "/v1/search", tag = "intents",
    request_body = Search,
    responses((status = 200, description = "Done", body = Matches)),
)]
pub async fn search(service: OperatorService, Body(search): Body<Search>) -> Reply<Matches> {
    Ok(Json(service.search(&search).await?))
}

/// Read an intent with its history
#[utoipa::path(
    get, path = "/v1/tenants/{tenant}/intents/{ref}", tag = "intents",
    params(("tenant" = String, Path), ("ref" = Ref, Path)),
    responses((status = 200, description = "Done", body = IntentDetail)),
)]
pub async fn intent(
    service: OperatorService,
    Segments((tenant, reference)): IntentPath,
) -> Reply<IntentDetail> {
    Ok(Json(service.intent(&tenant, reference).await?))
}

/// Ask the venue about an intent now
///
/// This never sends the intent. 409 if the venue cannot be asked, as when its link is down.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/intents/{ref}/requery", tag = "intents",
    params(("tenant" = String, Path), ("ref" = Ref, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = IntentSummary)),
)]
pub async fn requery(
    service: OperatorService,
    Segments((tenant, reference)): IntentPath,
    Body(why): Body<Why>,
) -> Reply<IntentSummary> {
    Ok(Json(service.requery(&tenant, reference, &why.reason).await?))
}

/// Cancel an order
///
/// The ledger pursues the cancel until the order closes. 409 if it is closed already, or is no order.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/intents/{ref}/cancel", tag = "intents",
    params(("tenant" = String, Path), ("ref" = Ref, Path)),
    request_body = Why,
    responses((status = 200, description = "The order as it now stands", body = IntentSummary)),
)]
pub async fn cancel(
    service: OperatorService,
    Segments((tenant, reference)): IntentPath,
    Body(why): Body<Why>,
) -> Reply<IntentSummary> {
    Ok(Json(service.cancel(&tenant, reference, &why.reason).await?))
}

/// Assign an intent to an operator
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/intents/{ref}/assign", tag = "intents",
    params(("tenant" = String, Path), ("ref" = Ref, Path)),
    request_body = Assignment,
    responses((status = 200, description = "Done", body = IntentSummary)),
)]
pub async fn assign(
    service: OperatorService,
    Segments((tenant, reference)): IntentPath,
    Body(assignment): Body<Assignment>,
) -> Reply<IntentSummary> {
    Ok(Json(service.assign(&tenant, reference, assignment.assignee.as_deref()).await?))
}

/// Comment on an intent
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/intents/{ref}/comments", tag = "intents",
    params(("tenant" = String, Path), ("ref" = Ref, Path)),
    request_body = Comment,
    responses((status = 200, description = "Done", body = IntentSummary)),
)]
pub async fn comment(
    service: OperatorService,
    Segments((tenant, reference)): IntentPath,
    Body(comment): Body<Comment>,
) -> Reply<IntentSummary> {
    Ok(Json(service.comment(&tenant, reference, &comment.text).await?))
}

/// Propose a record or a fence that the venue gave out of band
///
/// Nothing changes until a second operator approves.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/intents/{ref}/attestations", tag = "intents",
    params(("tenant" = String, Path), ("ref" = Ref, Path)),
    request_body = Attestation,
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn attest(
    service: OperatorService,
    Segments((tenant, reference)): IntentPath,
    Body(attestation): Body<Attestation>,
) -> Reply<Proposal> {
    Ok(Json(service.attest(&tenant, reference, &attestation).await?))
}
