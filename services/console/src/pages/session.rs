//! Signing in and out, and the defences against requests that another site makes a browser send.

use super::fields::{Fields, url};
use super::{layout, parts};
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

    pub fn check_token(&self, form: &Fields) -> Result<(), Failure> {
        // Digests are compared, so that the time this takes says nothing about the token.
        if Sha256::digest(form.text("csrf")) != Sha256::digest(self.form_token()) {
            return Err(forbidden(
                "nothing was done, because this form is from an earlier session. What you typed is kept, so check it \
                 and send it again.",
            ));
        }
        Ok(())
    }
}

fn secret_in(headers: &HeaderMap) -> Option<&str> {
    let cookies = headers.get_all(COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    cookies
        .flat_map(|line| line.split(';'))
        .find_map(|cookie| cookie.trim().strip_prefix(COOKIE_NAME)?.strip_prefix('='))
}

pub async fn current(store: &Store, headers: &HeaderMap) -> Result<Option<Session>, Failure> {
    let Some(secret) = secret_in(headers) else { return Ok(None) };
    Ok(store.operator_in_session(secret).await?.map(|operator| Session { operator, secret: secret.into() }))
}

/// A form that was sent after its session ended travels on in the sign-in form, and comes back to its page unsent.
pub fn ask_to_sign_in(wanted: &Uri, form: &Fields) -> Response {
    let next = wanted.path_and_query().map_or("/", |path| path.as_str());
    if form.text("act").is_empty() {
        return Redirect::to(&url("/sign-in", [("next", next)])).into_response();
    }
    sign_in_page(
        next,
        form,
        Some("Your session has ended, so nothing was done. Sign in, and what you typed comes back."),
    )
}

pub async fn ask(uri: Uri) -> Response {
    let query = Fields::parse(uri.query().unwrap_or_default().as_bytes());
    sign_in_page(query.text("next"), &Fields::default(), None)
}

pub async fn sign_in(State(store): State<Store>, headers: HeaderMap, body: Body) -> Response {
    let attempt = async {
        let form = read_form(&headers, body).await?;
        let next = form.text("next");
        if !is_local(&headers)
            && header(&headers, ORIGIN.as_str()).is_some_and(|it| it.starts_with("http://"))
        {
            return Ok(sign_in_page(
                next,
                &form,
                Some("Signing in needs HTTPS, or a port forwarded to localhost."),
            ));
        }
        let Some(session) = store.issue_pass(form.text("token").trim(), Pass::Session).await? else {
            return Ok(sign_in_page(next, &form, Some("That token is unknown, revoked or expired.")));
        };
        let mut response = welcome(&headers, &session, next);
        if !form.text("act").is_empty() {
            // The browser posts the kept fields to their page, which shows them and, for their old token, does not act.
            *response.status_mut() = StatusCode::TEMPORARY_REDIRECT;
        }
        Ok(response)
    };
    attempt.await.unwrap_or_else(failure)
}

fn failure(failure: Failure) -> Response {
    layout::failure(failure, &Fields::default())
}

pub async fn follow_link(
    State(store): State<Store>,
    Segments(link): Segments<String>,
    headers: HeaderMap,
) -> Response {
    match store.redeem_link(&link).await {
        Ok(Some(session)) => welcome(&headers, &session, "/"),
        Ok(None) => sign_in_page(
            "/",
            &Fields::default(),
            Some("That link is used or too old. `intent-ledger console` makes a new one."),
        ),
        Err(error) => failure(error.into()),
    }
}

pub async fn sign_out(State(store): State<Store>, headers: HeaderMap, body: Body) -> Response {
    let attempt = async {
        let Some(session) = current(&store, &headers).await? else {
            return Ok(Redirect::to("/sign-in").into_response());
        };
        session.check_token(&read_form(&headers, body).await?)?;
        store.end_session(&session.secret).await?;
        Ok(([(SET_COOKIE, cookie(&headers, "", 0))], Redirect::to("/sign-in")).into_response())
    };
    attempt.await.unwrap_or_else(failure)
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
pub async fn read_form(headers: &HeaderMap, body: Body) -> Result<Fields, Failure> {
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
    Ok(Fields::parse(&read_body(body, MAX_BODY_BYTES, secret_in(headers)).await?))
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn forbidden(detail: &str) -> Failure {
    Problem::new(ProblemCode::Forbidden, detail).into()
}

fn sign_in_page(next: &str, kept: &Fields, complaint: Option<&str>) -> Response {
    let content = html! {
        @if let Some(complaint) = complaint { p.notice.bad role="alert" { (parts::prose(complaint)) } }
        form method="post" action="/sign-in" {
            input type="hidden" name="next" value=(next);
            @for (name, value) in kept.0.iter().filter(|(name, _)| !["next", "token"].contains(&name.as_str())) {
                input type="hidden" name=(name) value=(value);
            }
            label { "Operator token" input type="password" name="token" required autofocus autocomplete="current-password"; }
            button.primary { "Sign in" }
        }
        p.hint { (parts::prose("`intent-ledger console` opens this signed in. `intent-ledger operator create NAME` makes a token.")) }
    };
    let status = if complaint.is_some() { StatusCode::FORBIDDEN } else { StatusCode::OK };
    (status, layout::signed_out("Sign in", content)).into_response()
}
