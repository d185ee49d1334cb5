//! The venue's HTTP interface: the routes, and who may call them.

mod control;
mod spoiled;
mod trading;

use crate::Settings;
use crate::engine::Member;
use crate::venue::Venue;
use axum::Router;
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, bearer, health, read_body, with_fallbacks};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use std::sync::Arc;
use utoipa::OpenApi;
use utoipa::openapi::Response;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};

const MAX_BODY_BYTES: usize = 8 << 20;

struct App {
    venue: Arc<Venue>,
    /// Digests, so that the time a comparison takes says nothing about a token.
    tokens: Vec<[u8; 32]>,
}

pub fn router(venue: Arc<Venue>, settings: &Settings) -> Router {
    let tokens = settings.tokens.iter().map(|token| digest(token.trim())).collect();
    let app = Arc::new(App { venue, tokens });
    let mut routes = trading::routes();
    if settings.control {
        routes = routes.merge(control::routes());
    }
    let routes = routes.with_state(app.clone());
    let is_ready = move || {
        let app = app.clone();
        async move { app.venue.with(|state| !state.faults.link_down).await.unwrap_or(false) }
    };
    with_fallbacks(routes.merge(health(is_ready)))
}

/// The venue protocol, which any venue may implement. The control endpoint is no part of it.
pub fn openapi() -> utoipa::openapi::OpenApi {
    let mut document = trading::Document::openapi();
    document.info.license = None;
    let token = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", token);
    let failure = Response::new("Any other status says nothing about whether the call had its effect");
    for path in document.paths.paths.values_mut() {
        for operation in path.get.iter_mut().chain(&mut path.post) {
            operation.responses.responses.entry("default".into()).or_insert(failure.clone().into());
        }
    }
    document
}

fn digest(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

/// A request whose token has been accepted.
struct Caller {
    app: Arc<App>,
    member: Member,
}

impl FromRequestParts<Arc<App>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, app: &Arc<App>) -> Result<Self, ApiError> {
        let token = digest(bearer(&parts.headers).unwrap_or_default());
        if !app.tokens.is_empty() && !app.tokens.contains(&token) {
            return Err(
                Problem::new(ProblemCode::Unauthorized, "the bearer token is missing or wrong").into()
            );
        }
        // The journal names members, and must not hold their tokens.
        let member = Member(u64::from_be_bytes(std::array::from_fn(|index| token[index])));
        Ok(Self { app: app.clone(), member })
    }
}

impl Caller {
    async fn read_json<T: DeserializeOwned>(&self, body: Body) -> Result<T, ApiError> {
        serde_json::from_slice(&read_body(body, MAX_BODY_BYTES, self.member).await?).map_err(|error| {
            Problem::new(ProblemCode::InvalidRequest, format!("the body cannot be read: {error}")).into()
        })
    }
}
