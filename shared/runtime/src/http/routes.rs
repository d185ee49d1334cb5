//! The routes that every service has.

use super::ApiError;
use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use protocol::problem::{Problem, ProblemCode};

/// Answers 404 and 405 with problem documents. Call it once all routes are in place.
pub fn with_fallbacks(router: Router) -> Router {
    let refuse = |code, detail| move || async move { ApiError::from(Problem::new(code, detail)) };
    router
        .fallback(refuse(ProblemCode::NotFound, "nothing is served at this path"))
        .method_not_allowed_fallback(refuse(ProblemCode::MethodNotAllowed, "this path takes another method"))
}

/// `/healthz` ignores dependencies, or their outage would restart everything; `/readyz` asks `ready`.
pub fn health<F, Fut>(ready: F) -> Router
where
    F: Fn() -> Fut + Clone + Send + Sync + 'static,
    Fut: Future<Output = bool> + Send,
{
    let readiness = move || async move {
        if ready().await {
            Ok((StatusCode::OK, "ready\n"))
        } else {
            Err(ApiError::from(Problem::new(ProblemCode::Unavailable, "the service is not ready")))
        }
    };
    Router::new().route("/healthz", get(|| async { "ok\n" })).route("/readyz", get(readiness))
}

/// `/metrics`, in Prometheus's text format.
pub fn metrics() -> Router {
    let scrape = || async {
        ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], crate::telemetry::render_metrics())
    };
    Router::new().route("/metrics", get(scrape))
}
