//! Incidents and proposals.

use super::Reply;
use super::extract::{Body, Filter, Segments};
use crate::desk::Desk;
use axum::Json;
use protocol::operator::{
    IncidentFilter, IncidentReport, Incidents, Proposal, ProposalFilter, Proposals, Why,
};

/// List incidents
#[utoipa::path(
    get, path = "/v1/incidents",
    params(IncidentFilter),
    responses((status = 200, description = "Done", body = Incidents)),
)]
pub async fn incidents(desk: Desk, Filter(filter): Filter<IncidentFilter>) -> Reply<Incidents> {
    Ok(Json(desk.incidents(&filter).await?))
}

/// Read an incident with all of its evidence
#[utoipa::path(
    get, path = "/v1/incidents/{id}",
    params(("id" = i64, Path)),
    responses((status = 200, description = "Done", body = IncidentReport)),
)]
pub async fn incident(desk: Desk, Segments(id): Segments<i64>) -> Reply<IncidentReport> {
    Ok(Json(desk.incident(id).await?))
}

/// Resolve an incident
///
/// This moves no money and lifts no halt. The same cause opens no other incident.
#[utoipa::path(
    post, path = "/v1/incidents/{id}/resolve",
    params(("id" = i64, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = IncidentReport)),
)]
pub async fn resolve(desk: Desk, Segments(id): Segments<i64>, Body(why): Body<Why>) -> Reply<IncidentReport> {
    Ok(Json(desk.resolve(id, &why.reason).await?))
}

/// List attestations and adjustments
#[utoipa::path(
    get, path = "/v1/proposals",
    params(ProposalFilter),
    responses((status = 200, description = "Done", body = Proposals)),
)]
pub async fn proposals(desk: Desk, Filter(filter): Filter<ProposalFilter>) -> Reply<Proposals> {
    Ok(Json(desk.proposals(&filter).await?))
}

/// Read a proposal
#[utoipa::path(
    get, path = "/v1/proposals/{id}",
    params(("id" = i64, Path)),
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn proposal(desk: Desk, Segments(id): Segments<i64>) -> Reply<Proposal> {
    Ok(Json(desk.proposal(id).await?))
}

/// Approve a proposal, and so apply it
///
/// 403 for whoever proposed it; 409 unless it is pending.
#[utoipa::path(
    post, path = "/v1/proposals/{id}/approve",
    params(("id" = i64, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn approve(desk: Desk, Segments(id): Segments<i64>, Body(why): Body<Why>) -> Reply<Proposal> {
    Ok(Json(desk.approve(id, &why.reason).await?))
}

/// Decline a proposal, or withdraw your own
#[utoipa::path(
    post, path = "/v1/proposals/{id}/decline",
    params(("id" = i64, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn decline(desk: Desk, Segments(id): Segments<i64>, Body(why): Body<Why>) -> Reply<Proposal> {
    Ok(Json(desk.decline(id, &why.reason).await?))
}
