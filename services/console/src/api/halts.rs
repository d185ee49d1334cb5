//! Venues and halts.

use super::Reply;
use super::extract::{Body, Segments};
use crate::desk::Desk;
use axum::Json;
use protocol::operator::{Halts, Scope, Venues, Why};

/// List venues with their links
#[utoipa::path(get, path = "/v1/venues", responses((status = 200, description = "Done", body = Venues)))]
pub async fn venues(desk: Desk) -> Reply<Venues> {
    Ok(Json(desk.venues()))
}

/// List the halts in force
#[utoipa::path(get, path = "/v1/halts", responses((status = 200, description = "Done", body = Halts)))]
pub async fn halts(desk: Desk) -> Reply<Halts> {
    Ok(Json(desk.halts().await?))
}

/// Halt a venue
///
/// New orders and amends get `halted`, and unsent ones wait for the resume or their deadline. Cancels go on.
#[utoipa::path(
    post, path = "/v1/venues/{venue}/halt",
    params(("venue" = String, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn halt_venue(desk: Desk, Segments(venue): Segments<String>, Body(why): Body<Why>) -> Reply<Halts> {
    Ok(Json(desk.set_halted(&Scope::Venue { venue }, true, &why.reason).await?))
}

/// Resume a venue
#[utoipa::path(
    post, path = "/v1/venues/{venue}/resume",
    params(("venue" = String, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn resume_venue(
    desk: Desk,
    Segments(venue): Segments<String>,
    Body(why): Body<Why>,
) -> Reply<Halts> {
    Ok(Json(desk.set_halted(&Scope::Venue { venue }, false, &why.reason).await?))
}

/// Halt a tenant
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/halt",
    params(("tenant" = String, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn halt_tenant(
    desk: Desk,
    Segments(tenant): Segments<String>,
    Body(why): Body<Why>,
) -> Reply<Halts> {
    Ok(Json(desk.set_halted(&Scope::Tenant { tenant }, true, &why.reason).await?))
}

/// Resume a tenant
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/resume",
    params(("tenant" = String, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn resume_tenant(
    desk: Desk,
    Segments(tenant): Segments<String>,
    Body(why): Body<Why>,
) -> Reply<Halts> {
    Ok(Json(desk.set_halted(&Scope::Tenant { tenant }, false, &why.reason).await?))
}

/// Halt a market
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/markets/{instrument}/halt",
    params(("tenant" = String, Path), ("instrument" = String, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn halt_market(
    desk: Desk,
    Segments((tenant, instrument)): Segments<(String, String)>,
    Body(why): Body<Why>,
) -> Reply<Halts> {
    Ok(Json(desk.set_halted(&Scope::Market { tenant, instrument }, true, &why.reason).await?))
}

/// Resume a market
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/markets/{instrument}/resume",
    params(("tenant" = String, Path), ("instrument" = String, Path)),
    request_body = Why,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn resume_market(
    desk: Desk,
    Segments((tenant, instrument)): Segments<(String, String)>,
    Body(why): Body<Why>,
) -> Reply<Halts> {
    Ok(Json(desk.set_halted(&Scope::Market { tenant, instrument }, false, &why.reason).await?))
}
