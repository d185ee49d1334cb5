//! The routes of the client API.

mod accounts;
mod caller;
mod cors;
mod entries;
mod export;
mod headers;
mod intents;
mod listing;
mod stream;
mod submit;
mod switch;

pub use cors::with_cors;
pub use export::Exports;

use crate::Intake;
use axum::Router;
use axum::routing::get;
use protocol::problem::{Problem, ProblemCode};
use std::sync::Arc;
use utoipa_axum::{router::OpenApiRouter, routes};

type Reply = Result<axum::response::Response, runtime::http::ApiError>;

pub fn routes(intake: Arc<Intake>) -> Router {
    // `batch` is also a valid id.
    Router::from(documented_routes()).route("/v1/intents/batch", get(intents::by_id)).with_state(intake)
}

/// Each handler's attribute gives both its route and its entry in the OpenAPI document.
pub fn documented_routes() -> OpenApiRouter<Arc<Intake>> {
    OpenApiRouter::default()
        .routes(routes!(submit::single, intents::list))
        .routes(routes!(submit::batch))
        .routes(routes!(intents::by_id))
        .routes(routes!(intents::history_by_id))
        .routes(routes!(intents::by_ref))
        .routes(routes!(intents::history_by_ref))
        .routes(routes!(submit::abandon))
        .routes(routes!(stream::events))
        .routes(routes!(entries::fills))
        .routes(routes!(entries::movements))
        .routes(routes!(accounts::balances))
        .routes(routes!(accounts::exposure))
        .routes(routes!(accounts::positions))
        .routes(routes!(accounts::markets))
        .routes(routes!(switch::cancel_all_after))
}

/// Editors on Windows put a byte order mark before a file that is then posted as it is.
fn without_byte_order_mark(body: &[u8]) -> &[u8] {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
}

fn unavailable() -> Problem {
    Problem::new(
        ProblemCode::Unavailable,
        "The database cannot be reached. This is no verdict: repeat with the same id.",
    )
}

fn erased(state: domain::State) -> Problem {
    let problem =
        Problem::new(ProblemCode::IntentExpired, "This id was used, and its details are no longer kept.");
    Problem { state: Some(state), ..problem }
}

/// The cause goes to the log, and the client gets a 503.
async fn stored<T>(read: impl Future<Output = store::Result<T>>) -> Result<T, Problem> {
    const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(20);
    let result = tokio::time::timeout(TIMEOUT, read).await.unwrap_or(Err(store::Error::TimedOut));
    result.inspect_err(|error| tracing::debug!(%error, "a read failed")).map_err(|_| unavailable())
}
