//! The gate's results.

use super::Reply;
use super::extract::{Body, Filter, Segments};
use crate::service::OperatorService;
use axum::Json;
use protocol::gate::{GateFilter, GateRun, GateScope, Gates, MarketGate, RiskAcceptance};
use store::operator::ActionError;

/// List markets with their gate results
#[utoipa::path(get, path = "/v1/gates", tag = "gate", params(GateScope), responses((status = 200, description = "Done", body = Gates)))]
pub async fn gates(service: OperatorService, Filter(scope): Filter<GateScope>) -> Reply<Gates> {
    Ok(Json(service.gates(&scope).await?))
}

/// Record a run of the gate
///
/// It replaces the market's last result, so a No-Go stops new orders. Only an operator of the whole ledger may.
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
    only_market(service.record_gate(&GateScope::market(&tenant, &instrument), &run).await?)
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
    only_market(service.accept_risk(&GateScope::market(&tenant, &instrument), &risk).await?)
}

/// Record a run of the gate for every market at a venue
///
/// A tenant that has not stated its owners and its retention fails controls 12 and 13, whatever the run says.
#[utoipa::path(
    post, path = "/v1/venues/{venue}/gate", tag = "gate",
    params(("venue" = String, Path), GateFilter),
    request_body = GateRun,
    responses((status = 200, description = "The markets concerned", body = Gates)),
)]
pub async fn record_venue_gate(
    service: OperatorService,
    Segments(venue): Segments<String>,
    Filter(GateFilter { tenant }): Filter<GateFilter>,
    Body(run): Body<GateRun>,
) -> Reply<Gates> {
    Ok(Json(service.record_gate(&GateScope { venue: Some(venue), tenant, instrument: None }, &run).await?))
}

/// Accept the risk of a failed control for the markets of a venue or a tenant
#[utoipa::path(
    post, path = "/v1/gates/accepted-risks", tag = "gate",
    params(GateScope),
    request_body = RiskAcceptance,
    responses((status = 200, description = "The markets concerned", body = Gates)),
)]
pub async fn accept_risks(
    service: OperatorService,
    Filter(scope): Filter<GateScope>,
    Body(risk): Body<RiskAcceptance>,
) -> Reply<Gates> {
    Ok(Json(service.accept_risk(&scope, &risk).await?))
}

/// Withdraw the acceptance of a risk
///
/// For the markets of a venue or a tenant, or for one market. They stop taking new orders.
#[utoipa::path(
    delete, path = "/v1/gates/accepted-risks/{control}", tag = "gate",
    params(("control" = u8, Path, minimum = 1, maximum = 13), GateScope),
    responses((status = 200, description = "The markets concerned", body = Gates)),
)]
pub async fn withdraw_risks(
    service: OperatorService,
    Segments(control): Segments<u8>,
    Filter(scope): Filter<GateScope>,
) -> Reply<Gates> {
    Ok(Json(service.withdraw_risk(&scope, control).await?))
}

fn only_market(mut gates: Gates) -> Reply<MarketGate> {
    Ok(Json(gates.markets.pop().ok_or_else(|| ActionError::no_such("market"))?))
}
