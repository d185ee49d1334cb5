//! Fundings, transfers and adjustments.

use super::Reply;
use super::extract::{AnyRole, Body, Segments};
use crate::service::OperatorService;
use axum::Json;
use domain::funding::FundingKind;
use protocol::operator::{Adjustment, Funded, Funding, Proposal, Transfer, Transferred};

/// Deposit or withdraw
///
/// It creates the account. 200 also on replay; 409 for a known id with other content; 422 for a withdrawal
/// of more than is available, and 503 for any while history is in doubt.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/fundings", tag = "money",
    params(("tenant" = String, Path)),
    request_body = Funding,
    responses((status = 200, description = "Done", body = Funded)),
)]
pub async fn fund(
    AnyRole(service): AnyRole,
    Segments(tenant): Segments<String>,
    Body(funding): Body<Funding>,
) -> Reply<Funded> {
    Ok(Json(service.fund(&tenant, funding, FundingKind::New).await?))
}

/// Move money between two accounts of a tenant
///
/// Both sides are booked, or neither. It is replayed and refused like a withdrawal from the first account.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/transfers", tag = "money",
    params(("tenant" = String, Path)),
    request_body = Transfer,
    responses((status = 200, description = "Done", body = Transferred)),
)]
pub async fn transfer(
    AnyRole(service): AnyRole,
    Segments(tenant): Segments<String>,
    Body(transfer): Body<Transfer>,
) -> Reply<Transferred> {
    Ok(Json(service.transfer(&tenant, transfer).await?))
}

/// Enter a lost withdrawal again
///
/// For one that was paid out, and then lost with the database's history. Give its original id. It is booked even
/// into a negative balance. 200 also on replay; 409 unless a `history_lost` incident is open.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/lost-withdrawals", tag = "money",
    params(("tenant" = String, Path)),
    request_body = Funding,
    responses((status = 200, description = "Done", body = Funded)),
)]
pub async fn enter_lost_withdrawal(
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Body(withdrawal): Body<Funding>,
) -> Reply<Funded> {
    Ok(Json(service.fund(&tenant, withdrawal, FundingKind::LostWithdrawal).await?))
}

/// Propose to adjust a position
///
/// Nothing changes until a second operator approves.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/adjustments", tag = "money",
    params(("tenant" = String, Path)),
    request_body = Adjustment,
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn adjust(
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Body(adjustment): Body<Adjustment>,
) -> Reply<Proposal> {
    Ok(Json(service.adjust(&tenant, adjustment).await?))
}
