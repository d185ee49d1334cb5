//! Lets pages from a tenant's `allowed_origins` call the API. A key travels in a header and never in a cookie, so another
//! origin could do nothing in a user's name even without this.

use crate::Intake;
use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{
    ACCESS_CONTROL_ALLOW_HEADERS, ACCESS_CONTROL_ALLOW_METHODS, ACCESS_CONTROL_ALLOW_ORIGIN,
    ACCESS_CONTROL_EXPOSE_HEADERS, ACCESS_CONTROL_MAX_AGE, ACCESS_CONTROL_REQUEST_METHOD, ORIGIN, VARY,
};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use domain::Tenant;
use runtime::http::bearer;
use std::sync::Arc;
use store::KeyDigest;

const REQUEST_HEADERS: &str =
    "authorization, content-type, idempotency-key, last-event-id, prefer, traceparent, tracestate";
const REPLY_HEADERS: &str = "content-disposition, idempotent-replayed, retry-after";

pub fn with_cors(router: Router, intake: Arc<Intake>) -> Router {
    router.layer(from_fn_with_state(intake, allow_origin))
}

async fn allow_origin(State(intake): State<Arc<Intake>>, request: Request, next: Next) -> Response {
    let Some(origin) = request.headers().get(ORIGIN).cloned() else { return next.run(request).await };
    let digest = bearer(request.headers()).map(KeyDigest::of);
    let mut response = if request.method() == Method::OPTIONS
        && request.headers().contains_key(ACCESS_CONTROL_REQUEST_METHOD)
    {
        let allowed = [
            (ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, PUT"),
            (ACCESS_CONTROL_ALLOW_HEADERS, REQUEST_HEADERS),
            (ACCESS_CONTROL_MAX_AGE, "600"),
        ];
        (StatusCode::NO_CONTENT, allowed).into_response()
    } else {
        ([(ACCESS_CONTROL_EXPOSE_HEADERS, REPLY_HEADERS)], next.run(request).await).into_response()
    };

    let allows = |tenant: &Tenant| tenant.allowed_origins.iter().any(|allowed| *allowed == origin);
    let is_allowed = match digest.and_then(|digest| intake.store.api_key(digest)) {
        Some((key, catalog)) => catalog.tenant(key.tenant).is_some_and(allows),
        // A preflight has no key, and a page must be able to learn that its key has expired.
        None => intake.store.catalog().tenants().any(allows),
    };
    response.headers_mut().append(VARY, HeaderValue::from_static("origin"));
    if is_allowed {
        response.headers_mut().insert(ACCESS_CONTROL_ALLOW_ORIGIN, origin);
    }
    response
}
