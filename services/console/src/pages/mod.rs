//! The console's pages: HTML from the server, with no script and nothing from elsewhere.
//!
//! A form posts to the page that it is on. Success redirects back to that page; a refusal shows the page
//! again with the reason, and with what was typed.

mod acts;
mod form;
mod layout;
mod parts;
mod plot;
mod screens;
mod session;
mod visit;

use crate::api::extract::Segments;
use crate::failure::Failure;
use acts::Done;
use axum::Router;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderValue, Method, StatusCode};
use axum::middleware::map_response;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use screens::Screen;
use store::Store;
use visit::Visit;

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

#[derive(Clone)]
pub struct Site {
    store: Store,
    trace_url: Option<String>,
}

pub fn routes(store: Store, trace_url: Option<String>) -> Router {
    let asset = |kind, body: &'static str| get(move || async move { ([(header::CONTENT_TYPE, kind)], body) });
    let mut router = Router::new()
        .route("/sign-in", get(session::ask).post(session::sign_in))
        .route("/sign-in/{link}", get(session::follow_link))
        .route("/sign-out", post(session::sign_out))
        .route("/console.css", asset("text/css; charset=utf-8", include_str!("console.css")))
        .route("/icon.svg", asset("image/svg+xml", include_str!("icon.svg")));
    for (path, screen) in Screen::ROUTES {
        let handler = move |State(site): State<Site>, request: Request| async move {
            serve(site, screen, request).await.unwrap_or_else(layout::failure)
        };
        router = router.route(path, get(handler).post(handler));
    }
    router.layer(map_response(guard)).with_state(Site { store, trace_url })
}

async fn guard(mut response: Response) -> Response {
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn serve(site: Site, screen: Screen, request: Request) -> Result<Response, Failure> {
    let (mut parts, body) = request.into_parts();
    let Some(session) = session::current(&site.store, &parts.headers).await? else {
        return Ok(session::redirect_to_sign_in(&parts.uri));
    };
    let form = match parts.method {
        Method::POST => session.read_form(&parts.headers, body).await?,
        _ => Default::default(),
    };
    let Segments(segments) = Segments::from_request_parts(&mut parts, &()).await?;
    let mut visit = Visit::new(site, session, &parts.uri, segments, form).await?;

    if !visit.form.text("act").is_empty() {
        match acts::perform(&visit.service, &visit.form).await {
            Ok(Done { act, secret: None }) => {
                return Ok(Redirect::to(&visit.link(&[("done", &act.to_string())])).into_response());
            }
            Ok(Done { act, secret }) => (visit.done, visit.secret) = (Some(act.to_string()), secret),
            Err(Failure(problem)) => visit.refusal = Some(problem),
        }
    }
    let (title, content) = match screen.render(&visit).await {
        Ok(screens::Shown::Page(title, content)) => (title, content),
        Ok(screens::Shown::Elsewhere(path)) => return Ok(Redirect::to(&path).into_response()),
        Err(Failure(problem)) => (visit.refusal.insert(problem).title.clone(), maud::html! {}),
    };
    let status = visit.refusal.as_ref().map_or(StatusCode::OK, |problem| layout::status_of(problem));
    Ok((status, layout::signed_in(&visit, screen, &title, content)).into_response())
}
