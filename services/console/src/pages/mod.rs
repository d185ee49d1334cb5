//! The console's pages: HTML from the server, with no script and nothing from elsewhere.
//!
//! A form posts to the page that it is on. Success redirects back to that page; a refusal shows the page
//! again with the reason, and with what was typed.
//!
//! Each module uses only those that are listed above it.

mod words;

mod act;
mod fields;

mod visit;

mod form;
mod parts;

mod layout;
mod record_form;

mod cards;
mod perform;
mod session;

mod screens;
mod submission;

use crate::api::extract::Segments;
use crate::failure::Failure;
use crate::service::OperatorService;
use act::Act;
use axum::Router;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, Uri};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use fields::Fields;
use hex::FromHex;
use protocol::problem::{Problem, ProblemCode};
use screens::Screen;
use store::Store;
use store::operator::FormId;
use visit::{Shown, Visit};

const HEADERS: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; frame-ancestors 'none'; \
         base-uri 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    // Pages show clients' ids.
    (header::CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
];

pub fn routes(store: Store, trace_url: Option<String>) -> Router {
    let asset = |kind, body: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], body) });
    let mut router = Router::new()
        .route("/sign-in", get(session::ask).post(session::sign_in))
        .route("/sign-in/{link}", get(session::follow_link))
        .route("/sign-out", post(session::sign_out).get(async || Redirect::to("/")))
        .route("/console.css", asset("text/css; charset=utf-8", include_str!("console.css")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("icon.svg")));
    for (path, screen) in Screen::ROUTES {
        let trace_url = trace_url.clone();
        let handler =
            move |State(store): State<Store>, request: Request| serve(store, trace_url, screen, request);
        router = router.route(path, get(handler.clone()).post(handler));
    }
    router.layer(map_response(guard)).with_state(store)
}

/// A program's wrong path gets a problem document, and a person's gets a page.
pub async fn not_found(uri: Uri) -> Response {
    let failure = Failure::from(Problem::new(ProblemCode::NotFound, "nothing is served at this path"));
    if uri.path().starts_with("/v1") {
        return failure.into_response();
    }
    guard(layout::failure(failure, &Fields::default())).await
}

async fn guard(mut response: Response) -> Response {
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn serve(store: Store, trace_url: Option<String>, screen: Screen, request: Request) -> Response {
    let (mut parts, body) = request.into_parts();
    let form = match parts.method {
        Method::POST => session::read_form(&parts.headers, body).await,
        _ => Ok(Fields::default()),
    };
    match form {
        Ok(form) => {
            let response = respond(&store, trace_url, screen, &mut parts, &form).await;
            response.unwrap_or_else(|failure| layout::failure(failure, &form))
        }
        Err(failure) => layout::failure(failure, &Fields::default()),
    }
}

async fn respond(
    store: &Store,
    trace_url: Option<String>,
    screen: Screen,
    parts: &mut Parts,
    form: &Fields,
) -> Result<Response, Failure> {
    let Some(session) = session::current(store, &parts.headers).await? else {
        return Ok(session::ask_to_sign_in(&parts.uri, form));
    };
    let service = OperatorService::open(store, session.operator.clone()).await?;
    let mut visit = Visit::new(service, &parts.uri, session.form_token()).await?;
    let Segments(segments) = Segments::from_request_parts(parts, &()).await?;
    (visit.segments, visit.form, visit.trace_url) = (segments, form.clone(), trace_url);

    let mut done = visit.query.0.remove("done").and_then(|id| FormId::from_hex(id).ok());
    if !form.text("act").is_empty() {
        let submitted = async {
            session.check_token(form)?;
            submission::submit(visit.service.clone(), form.clone()).await
        };
        match submitted.await {
            Ok(submitted) if submitted.secret.is_some() => {
                (done, visit.secret) = (Some(submitted.id), submitted.secret)
            }
            Ok(submitted) => {
                let id = hex::encode(submitted.id);
                // The proposer must see the effect, which the queue does not show.
                let next = match form.text("act").parse() {
                    Ok(Act::FenceMany) => fields::url("/approvals", [("done", id.as_str())]),
                    _ => visit.link(&[("done", &id)]),
                };
                return Ok(Redirect::to(&next).into_response());
            }
            Err(Failure(problem)) => visit.refusal = Some(problem),
        }
    }
    if let Some(id) = done {
        visit.confirmation = store.take_confirmation(id).await?;
    }
    let (title, content) = match screen.render(&visit).await {
        Ok(Shown::Page(title, content)) => (title, content),
        Ok(Shown::Elsewhere(path)) => return Ok(Redirect::to(&path).into_response()),
        Err(Failure(problem)) => (visit.refusal.insert(problem).title.clone(), maud::html! {}),
    };
    let status = visit.refusal.as_ref().map_or(StatusCode::OK, |problem| layout::status_of(problem));
    Ok((status, layout::signed_in(&visit, &title, content)).into_response())
}
