//! Incidents and proposals.

use super::Reply;
use super::extract::{Body, Filter, Segments};
use crate::service::OperatorService;
use axum::Json;
use protocol::operator::{
    IncidentFilter, IncidentReport, Incidents, PageFilter, Proposal, ProposalFilter, Proposals,
    ProposedIntents, Resolution, Why,
};

/// List incidents
#[utoipa::path(
    get, path = "/v1/incidents", tag = "reviews",
    params(IncidentFilter),
    responses((status = 200, description = "Done", body = Incidents)),
)]
pub async fn incidents(service: OperatorService, Filter(filter): Filter<IncidentFilter>) -> Reply<Incidents> {
    Ok(Json(service.incidents(&filter).await?))
}

/// Read an incident with its evidence, its orders and its steps from the runbook
#[utoipa::path(
    get, path = "/v1/incidents/{id}", tag = "reviews",
    params(("id" = i64, Path)),
    responses((status = 200, description = "Done", body = IncidentReport)),
)]
pub async fn incident(service: OperatorService, Segments(id): Segments<i64>) -> Reply<IncidentReport> {
    Ok(Json(service.incident(id).await?))
}

/// Resolve an incident
///
/// This moves no money and lifts no halt. The same cause opens no other incident, unless a position's
/// difference changes, or ends and returns.
#[utoipa::path(
    post, path = "/v1/incidents/{id}/resolve", tag = "reviews",
    params(("id" = i64, Path)),
    request_body = Resolution,
    responses((status = 200, description = "Done", body = IncidentReport)),
)]
pub async fn resolve(
    service: OperatorService,
    Segments(id): Segments<i64>,
    Body(request): Body<Resolution>,
) -> Reply<IncidentReport> {
    Ok(Json(service.resolve(id, &request).await?))
}

/// List attestations and adjustments
#[utoipa::path(
    get, path = "/v1/proposals", tag = "reviews",
    params(ProposalFilter),
    responses((status = 200, description = "Done", body = Proposals)),
)]
pub async fn proposals(service: OperatorService, Filter(filter): Filter<ProposalFilter>) -> Reply<Proposals> {
    Ok(Json(service.proposals(&filter).await?))
}

/// Read a proposal
#[utoipa::path(
    get, path = "/v1/proposals/{id}", tag = "reviews",
    params(("id" = i64, Path)),
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn proposal(service: OperatorService, Segments(id): Segments<i64>) -> Reply<Proposal> {
    Ok(Json(service.proposal(id).await?))
}

/// List the intents that a proposal is about
#[utoipa::path(
    get, path = "/v1/proposals/{id}/intents", tag = "reviews",
    params(("id" = i64, Path), PageFilter),
    responses((status = 200, description = "Done", body = ProposedIntents)),
)]
pub async fn proposed_intents(
    service: OperatorService,
    Segments(id): Segments<i64>,
    Filter(filter): Filter<PageFilter>,
) -> Reply<ProposedIntents> {
    Ok(Json(service.proposed_intents(id, &filter).await?))
}

/// Approve a proposal, and so apply it
///
/// 403 for whoever proposed it; 409 unless it is pending, and its `effect` has no `obstacle`.
#[utoipa::path(
    post, path = "/v1/proposals/{id}/approve", tag = "reviews",
    params(("id" = i64, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn approve(
    service: OperatorService,
    Segments(id): Segments<i64>,
    Body(why): Body<Why>,
) -> Reply<Proposal> {
    Ok(Json(service.approve(id, &why.reason).await?))
}

/// Decline a proposal, or withdraw your own
#[utoipa::path(
    post, path = "/v1/proposals/{id}/decline", tag = "reviews",
    params(("id" = i64, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn decline(
    service: OperatorService,
    Segments(id): Segments<i64>,
    Body(why): Body<Why>,
) -> Reply<Proposal> {
    Ok(Json(service.decline(id, &why.reason).await?))
}
