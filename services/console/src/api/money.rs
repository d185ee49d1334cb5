//! Fundings and adjustments.

use super::Reply;
use super::extract::{Body, Segments};
use crate::desk::Desk;
use axum::Json;
use protocol::operator::{Adjustment, Funded, Funding, Proposal};

/// Deposit or withdraw
///
/// It creates the account. 200 also on replay; 409 for a known id with other content; 422 for a withdrawal
/// of more than is available.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/fundings",
    params(("tenant" = String, Path)),
    request_body = Funding,
    responses((status = 200, description = "Done", body = Funded)),
)]
pub async fn fund(
    desk: Desk,
    Segments(tenant): Segments<String>,
    Body(funding): Body<Funding>,
) -> Reply<Funded> {
    Ok(Json(desk.fund(&tenant, funding).await?))
}

/// Propose to adjust a position
///
/// Nothing changes until a second operator approves.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/adjustments",
    params(("tenant" = String, Path)),
    request_body = Adjustment,
    responses((status = 200, description = "Done", body = Proposal)),
)]
pub async fn adjust(
    desk: Desk,
    Segments(tenant): Segments<String>,
    Body(adjustment): Body<Adjustment>,
) -> Reply<Proposal> {
    Ok(Json(desk.adjust(&tenant, adjustment).await?))
}
