//! Reference prices.

use super::Reply;
use super::extract::{AnyRole, Body, Segments};
use axum::Json;
use protocol::operator::{NewPrices, ReferencePrices};

/// Read a tenant's reference prices
#[utoipa::path(
    get, path = "/v1/tenants/{tenant}/reference-prices", tag = "markets",
    params(("tenant" = String, Path)),
    responses((status = 200, description = "Done", body = ReferencePrices)),
)]
pub async fn reference_prices(
    AnyRole(service): AnyRole,
    Segments(tenant): Segments<String>,
) -> Reply<ReferencePrices> {
    Ok(Json(service.reference_prices(&tenant).await?))
}

/// Set reference prices
///
/// A market's `price_band` is measured from its price for the next 60 s. If any item is bad, none is stored.
#[utoipa::path(
    put, path = "/v1/tenants/{tenant}/reference-prices", tag = "markets",
    params(("tenant" = String, Path)),
    request_body = NewPrices,
    responses((status = 200, description = "Those that were set", body = ReferencePrices)),
)]
pub async fn set_reference_prices(
    AnyRole(service): AnyRole,
    Segments(tenant): Segments<String>,
    Body(prices): Body<NewPrices>,
) -> Reply<ReferencePrices> {
    Ok(Json(service.set_reference_prices(&tenant, prices).await?))
}
