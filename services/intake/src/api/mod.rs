//! The routes of the client API.

mod caller;
mod headers;
mod read;
mod stream;
mod submit;

use crate::Intake;
use axum::Router;
use axum::routing::{get, post};
use protocol::problem::{Problem, ProblemCode};
use std::sync::Arc;

pub fn routes(intake: Arc<Intake>) -> Router {
    Router::new()
        .route("/v1/intents", post(submit::single).get(read::list))
        // `batch` is also a valid id.
        .route("/v1/intents/batch", post(submit::batch).get(read::intent))
        .route("/v1/intents/{intent_id}", get(read::intent))
        .route("/v1/intents/{intent_id}/history", get(read::history))
        .route("/v1/intents/{intent_id}/abandon", post(submit::abandon))
        .route("/v1/events", get(stream::events))
        .route("/v1/accounts/{account}/balances", get(read::balances))
        .route("/v1/accounts/{account}/exposure", get(read::exposure))
        .with_state(intake)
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
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(20);
    let result = tokio::time::timeout(PATIENCE, read).await.unwrap_or(Err(store::Error::TimedOut));
    result.inspect_err(|error| tracing::debug!(%error, "a read failed")).map_err(|_| unavailable())
}
