//! The gate's results.

use super::Reply;
use super::extract::{Body, Segments};
use crate::service::OperatorService;
use axum::Json;
use protocol::gate::{GateRun, Gates, MarketGate, RiskAcceptance};

/// List markets with their gate results
#[utoipa::path(get, path = "/v1/gates", tag = "gate", responses((status = 200, description = "Done", body = Gates)))]
pub async fn gates(service: OperatorService) -> Reply<Gates> {
    Ok(Json(service.gates().await?))
}

/// Record a run of the gate
///
/// It replaces the market's last result, so a No-Go stops new orders.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/markets/{instrument}/gate", tag = "gate",
    params(("tenant" = String, Path), ("instrument" = String, Path)),
    request_body = GateRun,
    responses((status = 200, description = "Done", body = MarketGate)),
)]
pub async fn record_gate(
    service: OperatorService,
    Segments((tenant, instrument)): Segments<(String, String)>,
    Body(run): Body<GateRun>,
) -> Reply<MarketGate> {
    Ok(Json(service.record_gate(&tenant, &instrument, &run).await?))
}

/// Accept the risk of a failed control, in your own name
///
/// The market takes orders once every failed control is accepted. Its verdict stays No-Go.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/markets/{instrument}/accepted-risks", tag = "gate",
    params(("tenant" = String, Path), ("instrument" = String, Path)),
    request_body = RiskAcceptance,
    responses((status = 200, description = "Done", body = MarketGate)),
)]
pub async fn accept_risk(
    service: OperatorService,
    Segments((tenant, instrument)): Segments<(String, String)>,
    Body(risk): Body<RiskAcceptance>,
) -> Reply<MarketGate> {
    Ok(Json(service.accept_risk(&tenant, &instrument, &risk).await?))
}
