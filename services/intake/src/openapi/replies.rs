//! The replies that several operations share. These types only describe them.

#![expect(dead_code, reason = "only the derived descriptions are used")]

use domain::Decimal;
use protocol::client::Intent;
use protocol::problem::Problem;
use std::collections::BTreeMap;
use utoipa::{IntoResponses, ToSchema};

#[derive(IntoResponses)]
pub enum OfAnyCall {
    /// `invalid_request`: this request recorded nothing.
    #[response(status = 400, content_type = "application/problem+json")]
    Invalid(Problem),
    /// `unauthorized`: the API key is missing or wrong.
    #[response(status = 401, content_type = "application/problem+json",
        headers(("WWW-Authenticate" = String, description = "`Bearer`.")))]
    Unauthorized(Problem),
    /// `forbidden`: the key may only read, or is for another account.
    #[response(status = 403, content_type = "application/problem+json")]
    Forbidden(Problem),
    /// `rate_limited` or `overloaded`. No verdict: repeat under the same id.
    #[response(status = 429, content_type = "application/problem+json",
        headers(("Retry-After" = i64, description = "Seconds to wait.")))]
    TooMany(Problem),
    /// `unavailable` or `recovering`. No verdict: repeat under the same id.
    #[response(status = 503, content_type = "application/problem+json",
        headers(("Retry-After" = i64, description = "Seconds to wait.")))]
    Unavailable(Problem),
}

#[derive(IntoResponses)]
pub enum OfAnyBody {
    /// `request_timeout`: the request came too slowly.
    #[response(status = 408, content_type = "application/problem+json")]
    Slow(Problem),
    /// `too_large`: this request recorded nothing.
    #[response(status = 413, content_type = "application/problem+json")]
    Large(Problem),
    /// `unsupported_encoding`: the body is compressed.
    #[response(status = 415, content_type = "application/problem+json")]
    Compressed(Problem),
}

/// `not_found`. No verdict: a submit of this id may still be on its way.
#[derive(IntoResponses)]
#[response(status = 404, content_type = "application/problem+json")]
pub struct Unseen(Problem);

/// `intent_expired`: the id was used, its details have passed retention, and `state` is the outcome.
#[derive(IntoResponses)]
#[response(status = 410, content_type = "application/problem+json")]
pub struct Expired(Problem);

#[derive(ToSchema)]
pub struct Balances {
    balances: BTreeMap<String, Balance>,
}

/// With `at`, it has only `total`.
#[derive(ToSchema)]
struct Balance {
    total: Decimal,
    #[schema(nullable = false)]
    held: Option<Decimal>,
    #[schema(nullable = false)]
    available: Option<Decimal>,
}

#[derive(ToSchema)]
pub struct BatchResults {
    results: Vec<BatchResult>,
}

/// What a single submit would have answered: an intent with 200, 202 or 422, else a problem.
#[derive(ToSchema)]
struct BatchResult {
    status: i64,
    #[schema(inline)]
    body: IntentOrProblem,
}

#[derive(ToSchema, serde::Serialize)]
#[serde(untagged)]
enum IntentOrProblem {
    Intent(Box<Intent>),
    Problem(Box<Problem>),
}
