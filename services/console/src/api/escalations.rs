//! The escalation queue, and actions on many of its entries at once.

use super::Reply;
use super::extract::{Body, Filter};
use crate::service::OperatorService;
use axum::Json;
use protocol::operator::{
    BulkAssignment, BulkFence, BulkRequery, BulkResult, EscalationFilter, Escalations, Proposal,
};

/// List the escalation queue
///
/// An intent is in it from the venue's `escalate_after` since it became UNKNOWN until evidence arrives.
#[utoipa::path(
    get, path = "/v1/escalations", tag = "intents",
    params(EscalationFilter),
    responses((status = 200, description = "Done", body = Escalations)),
)]
pub async fn escalations(
    service: OperatorService,
    Filter(filter): Filter<EscalationFilter>,
) -> Reply<Escalations> {
    Ok(Json(service.escalations(&filter).await?))
}

/// Assign many escalations
///
/// Like the other calls that take a selection, it takes up to 20,000, and is a 409 if none matches.
#[utoipa::path(
    post, path = "/v1/escalations/assign", tag = "intents",
    request_body = BulkAssignment,
    responses((status = 200, description = "Done", body = BulkResult)),
)]
pub async fn assign_many(service: OperatorService, Body(request): Body<BulkAssignment>) -> Reply<BulkResult> {
    Ok(Json(service.assign_many(&request).await?))
}

/// Ask the venue about many escalations now
///
/// Those whose venue cannot be asked are passed over.
#[utoipa::path(
    post, path = "/v1/escalations/requery", tag = "intents",
    request_body = BulkRequery,
    responses((status = 200, description = "Done", body = BulkResult)),
)]
pub async fn requery_many(service: OperatorService, Body(request): Body<BulkRequery>) -> Reply<BulkResult> {
    Ok(Json(service.requery_many(&request).await?))
}

/// Propose a fence for many escalations at one venue
///
/// The proposal fixes its intents, and one approval applies it.
#[utoipa::path(
    post, path = "/v1/escalations/fences", tag = "intents",
    request_body = BulkFence,
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn fence_many(service: OperatorService, Body(request): Body<BulkFence>) -> Reply<Proposal> {
    Ok(Json(service.fence_many(&request).await?))
}
