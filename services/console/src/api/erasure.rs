use super::Reply;
use super::extract::{Body, Segments};
use crate::service::OperatorService;
use axum::Json;
use protocol::operator::{Erased, Erasure};

/// Erase an intent's id, or an account's name and ids
///
/// It cannot be undone. What is unsettled or open is kept, and counted; ask again once that has closed.
#[utoipa::path(
    post, path = "/v1/tenants/{tenant}/erasures", tag = "erasure",
    params(("tenant" = String, Path)),
    request_body = Erasure,
    responses((status = 200, description = "Done", body = Erased)),
)]
pub async fn erase(
    service: OperatorService,
    Segments(tenant): Segments<String>,
    Body(erasure): Body<Erasure>,
) -> Reply<Erased> {
    Ok(Json(service.erase(&tenant, erasure).await?))
}
