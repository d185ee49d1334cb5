//! Venues and halts.

use super::Reply;
use super::extract::{Body, Segments};
use crate::service::OperatorService;
use axum::Json;
use protocol::operator::{HaltRequest, Halts, Resumption, Scope, Venues};

/// List venues with their links
#[utoipa::path(get, path = "/v1/venues", tag = "halts", responses((status = 200, description = "Done", body = Venues)))]
pub async fn venues(service: OperatorService) -> Reply<Venues> {
    Ok(Json(service.venues()))
}

/// List the halts in force
#[utoipa::path(get, path = "/v1/halts", tag = "halts", responses((status = 200, description = "Done", body = Halts)))]
pub async fn halts(service: OperatorService) -> Reply<Halts> {
    Ok(Json(service.halts().await?))
}

/// Halt a venue
///
/// New orders and amends get `halted`, and unsent ones wait for the resume or their deadline. Cancels go on.
#[utoipa::path(
    post, path = "/v1/venues/{venue}/halt", tag = "halts",
    params(("venue" = String, Path)),
    request_body = HaltRequest,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn halt_venue(
    service: OperatorService,
    Segments(venue): Segments<String>,
    Body(request): Body<HaltRequest>,
) -> Reply<Halts> {
    Ok(Json(service.halt(&Scope::Venue { venue }, &request).await?))
}

/// Resume a venue
///
/// This lifts one halt, as does every resume. 409 if the named one is not in force, or if none is named and there are several.
#[utoipa::path(
    post, path = "/v1/venues/{venue}/resume", tag = "halts",
    params(("venue" = String, Path)),
    request_body = Resumption,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn resume_venue(
    service: OperatorService,
    Segments(venue): Segments<String>,
    Body(request): Body<Resumption>,
) -> Reply<Halts> {
    Ok(Json(service.resume(&Scope::Venue { venue }, &request).await?))
}

/// Halt a tenant
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/halt", tag = "halts",
    params(("tenant" = String, Path)),
    request_body = HaltRequest,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn halt_tenant(
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Body(request): Body<HaltRequest>,
) -> Reply<Halts> {
    Ok(Json(service.halt(&Scope::Tenant { tenant }, &request).await?))
}

/// Resume a tenant
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/resume", tag = "halts",
    params(("tenant" = String, Path)),
    request_body = Resumption,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn resume_tenant(
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Body(request): Body<Resumption>,
) -> Reply<Halts> {
    Ok(Json(service.resume(&Scope::Tenant { tenant }, &request).await?))
}

/// Halt a market
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/markets/{instrument}/halt", tag = "halts",
    params(("tenant" = String, Path), ("instrument" = String, Path)),
    request_body = HaltRequest,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn halt_market(
    service: OperatorService,
    Segments((tenant, instrument)): Segments<(String, String)>,
    Body(request): Body<HaltRequest>,
) -> Reply<Halts> {
    Ok(Json(service.halt(&Scope::Market { tenant, instrument }, &request).await?))
}

/// Resume a market
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/markets/{instrument}/resume", tag = "halts",
    params(("tenant" = String, Path), ("instrument" = String, Path)),
    request_body = Resumption,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn resume_market(
    service: OperatorService,
    Segments((tenant, instrument)): Segments<(String, String)>,
    Body(request): Body<Resumption>,
) -> Reply<Halts> {
    Ok(Json(service.resume(&Scope::Market { tenant, instrument }, &request).await?))
}

/// Halt an account
///
/// Its orders and amends get `halted`, and no money leaves it. Cancels and deposits go on.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/accounts/{account}/halt", tag = "halts",
    params(("tenant" = String, Path), ("account" = String, Path)),
    request_body = HaltRequest,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn halt_account(
    service: OperatorService,
    Segments((tenant, account)): Segments<(String, String)>,
    Body(request): Body<HaltRequest>,
) -> Reply<Halts> {
    Ok(Json(service.halt(&Scope::Account { tenant, account }, &request).await?))
}

/// Resume an account
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/accounts/{account}/resume", tag = "halts",
    params(("tenant" = String, Path), ("account" = String, Path)),
    request_body = Resumption,
    responses((status = 200, description = "Done", body = Halts)),
)]
pub async fn resume_account(
    service: OperatorService,
    Segments((tenant, account)): Segments<(String, String)>,
    Body(request): Body<Resumption>,
) -> Reply<Halts> {
    Ok(Json(service.resume(&Scope::Account { tenant, account }, &request).await?))
}
