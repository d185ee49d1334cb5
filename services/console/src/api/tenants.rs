//! Tenants and their API keys.

use super::Reply;
use super::extract::{Body, Filter, Segments};
use super::tenant_schema::TenantSettings;
use crate::failure::Failure;
use crate::service::OperatorService;
use axum::Json;
use axum::http::StatusCode;
use protocol::operator::{CreatedKey, Key, KeyFilter, Keys, MAX_TENANT_BYTES, NewKey, TenantOptions};
use runtime::http::read_body;
use serde_json::Value;

/// Read a tenant's settings and markets
#[utoipa::path(
    get, path = "/v1/tenants/{tenant}", tag = "tenants",
    params(("tenant" = String, Path)),
    responses((status = 200, description = "Done", body = TenantSettings)),
)]
pub async fn tenant(service: OperatorService, Segments(tenant): Segments<String>) -> Reply<Value> {
    Ok(Json(service.tenant_settings(&tenant).await?))
}

/// Create a tenant, or replace its settings and markets
///
/// The body is the tenant's table of the tenant file, under the same rules. A setting that is left out returns to its
/// default, and a market that is left out is disabled. It needs an `admin` of the whole ledger.
#[utoipa::path(
    put, path = "/v1/tenants/{tenant}", tag = "tenants",
    params(("tenant" = String, Path, pattern = "^[a-z0-9][a-z0-9_-]{0,62}$"), TenantOptions),
    request_body = TenantSettings,
    responses((status = 200, description = "The tenant as it then is", body = TenantSettings)),
)]
pub async fn put_tenant(
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Filter(options): Filter<TenantOptions>,
    body: axum::body::Body,
) -> Reply<Value> {
    let body = read_body(body, MAX_TENANT_BYTES, service.tenant_administrator()?).await?;
    Ok(Json(service.put_tenant(&tenant, &body, &options).await?))
}

/// Make an API key
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/keys", tag = "tenants",
    params(("tenant" = String, Path)),
    request_body = Option<NewKey>,
    responses((status = 201, description = "Done", body = CreatedKey)),
)]
pub async fn create_key(
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Body(key): Body<NewKey>,
) -> Result<(StatusCode, Json<CreatedKey>), Failure> {
    Ok((StatusCode::CREATED, Json(service.create_key(&tenant, &key).await?)))
}

/// List a tenant's API keys, without their secrets
#[utoipa::path(
    get, path = "/v1/tenants/{tenant}/keys", tag = "tenants",
    params(("tenant" = String, Path), KeyFilter),
    responses((status = 200, description = "Done", body = Keys)),
)]
pub async fn keys(
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Filter(filter): Filter<KeyFilter>,
) -> Reply<Keys> {
    Ok(Json(service.keys(&tenant, &filter).await?))
}

/// Revoke an API key
///
/// Within a second it opens nothing, and its streams have ended.
#[utoipa::path(
    delete, path = "/v1/tenants/{tenant}/keys/{id}", tag = "tenants",
    params(("tenant" = String, Path), ("id" = i32, Path)),
    responses((status = 200, description = "Done", body = Key)),
)]
pub async fn revoke_key(
    service: OperatorService,
    Segments((tenant, id)): Segments<(String, i32)>,
) -> Reply<Key> {
    Ok(Json(service.revoke_key(&tenant, id).await?))
}
