//! The routes that every service has.

use super::ApiError;
use axum::Router;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use protocol::problem::{Problem, ProblemCode};

/// Answers 404, 405 and 415 with problem documents. Call it once all routes are in place.
pub fn with_fallbacks(router: Router) -> Router {
    let refuse = |code, detail| move || async move { ApiError::from(Problem::new(code, detail)) };
    router
        .fallback(refuse(ProblemCode::NotFound, "nothing is served at this path"))
        .method_not_allowed_fallback(refuse(ProblemCode::MethodNotAllowed, "this path takes another method"))
        .layer(middleware::from_fn(refuse_encoded_body))
}

/// A compressed body would otherwise be refused as malformed JSON, which hides the cause.
async fn refuse_encoded_body(request: Request, next: Next) -> Response {
    let encodings = request.headers().get_all(CONTENT_ENCODING).iter();
    let mut names = encodings.map(|value| String::from_utf8_lossy(value.as_bytes()).trim().to_lowercase());
    let Some(name) = names.find(|name| !name.is_empty() && name != "identity") else {
        return next.run(request).await;
    };
    let detail = format!("Content-Encoding `{name:.64}` is not supported; send the body uncompressed");
    let refusal = ApiError::from(Problem::new(ProblemCode::UnsupportedEncoding, detail));
    ([(ACCEPT_ENCODING, "identity")], refusal).into_response()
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
