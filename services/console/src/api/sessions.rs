//! FIX sessions.

use super::Reply;
use super::extract::{Body, Segments};
use crate::service::OperatorService;
use axum::Json;
use protocol::operator::{SessionChange, Sessions};

/// List FIX sessions
#[utoipa::path(get, path = "/v1/sessions", tag = "sessions", responses((status = 200, description = "Done", body = Sessions)))]
pub async fn sessions(service: OperatorService) -> Reply<Sessions> {
    Ok(Json(service.sessions().await?))
}

/// Set or reset a FIX session's sequence numbers
///
/// The connection ends, and the ledger logs on again. No number makes it send an order twice.
#[utoipa::path(
    post, path = "/v1/venues/{venue}/session", tag = "sessions",
    params(("venue" = String, Path)),
    request_body = SessionChange,
    responses((status = 200, description = "Done", body = Sessions)),
)]
pub async fn change_session(
    service: OperatorService,
    Segments(venue): Segments<String>,
    Body(change): Body<SessionChange>,
) -> Reply<Sessions> {
    Ok(Json(service.change_session(&venue, change).await?))
}
