//! Fundings and adjustments.

use super::Reply;
use super::extract::{Body, Segments};
use crate::service::OperatorService;
use axum::Json;
use domain::funding::FundingKind;
use protocol::operator::{Adjustment, Funded, Funding, Proposal};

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
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Body(funding): Body<Funding>,
) -> Reply<Funded> {
    Ok(Json(service.fund(&tenant, funding, FundingKind::New).await?))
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
