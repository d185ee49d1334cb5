//! Signing in and out, and the defences against requests that another site makes a browser send.

use super::form::Fields;
use super::{Site, layout, parts};
use crate::api::extract::Segments;
use crate::failure::Failure;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::{COOKIE, HOST, ORIGIN, SET_COOKIE};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use protocol::operator::{MAX_BODY_BYTES, Operator};
use protocol::problem::{Problem, ProblemCode};
use runtime::http::read_body;
use sha2::{Digest, Sha256};
use store::Store;
use store::operator::Pass;

const COOKIE_NAME: &str = "intent_ledger_session";

pub struct Session {
    pub operator: Operator,
    secret: String,
}

impl Session {
    /// Every form carries it. Another site can neither read it nor work it out.
    pub fn form_token(&self) -> String {
        hex::encode(Sha256::digest(format!("form {}", self.secret)))
    }

    pub async fn read_form(&self, headers: &HeaderMap, body: Body) -> Result<Fields, Failure> {
        let form = read_own_form(headers, body, Some(self)).await?;
        // Digests are compared, so that the time this takes says nothing about the token.
        if Sha256::digest(form.text("csrf")) != Sha256::digest(self.form_token()) {
            return Err(forbidden("this form is not from your present session; load the page again"));
        }
        Ok(form)
    }
}

pub async fn current(store: &Store, headers: &HeaderMap) -> Result<Option<Session>, Failure> {
    let cookies = headers.get_all(COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let ours = cookies
        .flat_map(|line| line.split(';'))
        .find_map(|cookie| cookie.trim().strip_prefix(COOKIE_NAME)?.strip_prefix('='));
    let Some(secret) = ours else { return Ok(None) };
    Ok(store.operator_in_session(secret).await?.map(|operator| Session { operator, secret: secret.into() }))
}

pub fn redirect_to_sign_in(wanted: &Uri) -> Response {
    let next = wanted.path_and_query().map_or("/", |path| path.as_str());
    Redirect::to(&parts::url("/sign-in", [("next", next)])).into_response()
}

pub async fn ask(uri: Uri) -> Response {
    let query = Fields::parse(uri.query().unwrap_or_default().as_bytes());
    sign_in_page(query.text("next"), None)
}

pub async fn sign_in(State(site): State<Site>, headers: HeaderMap, body: Body) -> Response {
    let attempt = async {
        let form = read_own_form(&headers, body, None).await?;
        let next = form.text("next");
        if !is_local(&headers)
            && header(&headers, ORIGIN.as_str()).is_some_and(|it| it.starts_with("http://"))
        {
            return Ok(sign_in_page(next, Some("Signing in needs HTTPS, or a port forwarded to localhost.")));
        }
        Ok(match site.store.issue_pass(form.text("token").trim(), Pass::Session).await? {
            Some(session) => welcome(&headers, &session, next),
            None => sign_in_page(next, Some("That token is unknown, revoked or expired.")),
        })
    };
    attempt.await.unwrap_or_else(layout::failure)
}

pub async fn follow_link(
    State(site): State<Site>,
    Segments(link): Segments<String>,
    headers: HeaderMap,
) -> Response {
    match site.store.redeem_link(&link).await {
        Ok(Some(session)) => welcome(&headers, &session, "/"),
        Ok(None) => {
            sign_in_page("/", Some("That link is used or too old. `intent-ledger console` makes a new one."))
        }
        Err(error) => layout::failure(error.into()),
    }
}

pub async fn sign_out(State(site): State<Site>, headers: HeaderMap, body: Body) -> Response {
    let attempt = async {
        let Some(session) = current(&site.store, &headers).await? else {
            return Ok(Redirect::to("/sign-in").into_response());
        };
        session.read_form(&headers, body).await?;
        site.store.end_session(&session.secret).await?;
        Ok(([(SET_COOKIE, cookie(&headers, "", 0))], Redirect::to("/sign-in")).into_response())
    };
    attempt.await.unwrap_or_else(layout::failure)
}

fn welcome(headers: &HeaderMap, session: &str, next: &str) -> Response {
    // A browser takes "//host" and "/\host" to another site.
    let is_ours = next.starts_with('/')
        && !next.starts_with("//")
        && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let cookie = cookie(headers, session, Pass::Session.lifetime().as_secs());
    ([(SET_COOKIE, cookie)], Redirect::to(if is_ours { next } else { "/" })).into_response()
}

/// `Lax`, so that the link in an alert opens signed in. No GET changes anything.
fn cookie(headers: &HeaderMap, value: &str, seconds: u64) -> String {
    let secure = if is_local(headers) { "" } else { "; Secure" };
    format!("{COOKIE_NAME}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}")
}

fn is_local(headers: &HeaderMap) -> bool {
    let authority = header(headers, HOST.as_str()).and_then(|host| host.parse::<Authority>().ok());
    let is_loopback = authority.is_some_and(|it| matches!(it.host(), "localhost" | "127.0.0.1" | "[::1]"));
    // A proxy that ends TLS may name the console by its loopback address.
    is_loopback && !header(headers, ORIGIN.as_str()).is_some_and(|origin| origin.starts_with("https://"))
}

/// Browsers say where a request comes from. This also guards signing in, which has no session yet.
async fn read_own_form(
    headers: &HeaderMap,
    body: Body,
    session: Option<&Session>,
) -> Result<Fields, Failure> {
    let is_ours = match (header(headers, "sec-fetch-site"), header(headers, ORIGIN.as_str())) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            origin.split_once("://").map(|(_, host)| host) == header(headers, HOST.as_str())
        }
        (None, None) => true,
    };
    if !is_ours {
        return Err(forbidden("this form was sent from another site"));
    }
    Ok(Fields::parse(&read_body(body, MAX_BODY_BYTES, session.map(|it| &it.secret)).await?))
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn forbidden(detail: &str) -> Failure {
    Problem::new(ProblemCode::Forbidden, detail).into()
}

fn sign_in_page(next: &str, complaint: Option<&str>) -> Response {
    let content = html! {
        @if let Some(complaint) = complaint { p.notice.bad role="alert" { (parts::prose(complaint)) } }
        form method="post" action="/sign-in" {
            input type="hidden" name="next" value=(next);
            label { "Operator token" input type="password" name="token" required autofocus autocomplete="current-password"; }
            button.primary { "Sign in" }
        }
        p.hint { (parts::prose("`intent-ledger console` opens this signed in. `intent-ledger operator create NAME` makes a token.")) }
    };
    let status = if complaint.is_some() { StatusCode::FORBIDDEN } else { StatusCode::OK };
    (status, layout::signed_out("Sign in", content)).into_response()
}
