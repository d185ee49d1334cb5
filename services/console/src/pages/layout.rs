//! The frame around every page.

use super::fields::Fields;
use super::visit::Visit;
use super::words::grouped;
use super::{form, parts};
use crate::failure::Failure;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use protocol::problem::Problem;

const REFRESH_SECONDS: u32 = 10;

pub fn signed_in(visit: &Visit, title: &str, content: Markup) -> Html<String> {
    let (status, operator) = (&visit.status, &visit.service.operator);
    let sections = [
        ("/", "Overview", 0),
        ("/escalations", "Escalations", status.tenants.iter().map(|it| it.escalations).sum()),
        ("/incidents", "Incidents", status.open_incidents.values().sum()),
        ("/approvals", "Approvals", status.pending_proposals),
        ("/halts", "Halts", 0),
        ("/sessions", "FIX", 0),
        ("/tenants", "Tenants", 0),
        ("/markets", "Markets", 0),
        ("/gate", "Gate", 0),
        ("/actions", "Actions", 0),
        ("/runbook", "Runbook", 0),
    ];
    let tenants = operator.tenants.as_ref().map_or("every tenant".into(), |tenants| tenants.join(", "));
    let is_current = |path: &str| {
        visit.path == path
            || (path != "/" && visit.path.starts_with(path) && !visit.path.contains("/intents/"))
    };
    let body = html! {
        a.skip href="#main" { "Skip to the content" }
        header.top {
            a.brand href="/" { (brand()) }
            nav aria-label="Sections" {
                @for (path, name, count) in sections {
                    a href=(path) aria-current=[is_current(path).then_some("page")] {
                        (name)
                        @if count > 0 { " " span.count { (grouped(count)) } }
                    }
                }
            }
            // A POST, so that a client's id never enters a URL.
            form.search method="post" action="/search" role="search" {
                (form::token(visit))
                input type="search" name="id" required accesskey="/" autocomplete="off" spellcheck="false"
                    placeholder="Ref, id or account" aria-label="Search by ref, client id, venue's order id or account";
            }
            form.who method="post" action="/sign-out" {
                (form::token(visit))
                span title={ "Has the role " (operator.role) " on " (tenants) } {
                    (operator.name)
                    @if !visit.service.may_act() { " (read only)" }
                }
                button.quiet { "Sign out" }
            }
        }
        main #main {
            @if let Some(problem) = &visit.refusal { (refusal(problem)) }
            @if let Some(form) = visit.orphaned_form() { (what_was_typed(form)) }
            @if let Some(words) = &visit.confirmation { p.notice.good role="status" { (words) } }
            @if let Some(secret) = &visit.secret { p.notice.words { code #secret { (secret) } } }
            (content)
        }
        footer { "As of " (parts::time(status.at)) ". Times are UTC." }
    };
    document(title, visit.path == "/" && visit.query.text("refresh") == "on", body)
}

pub fn signed_out(title: &str, content: Markup) -> Html<String> {
    document(
        title,
        false,
        html! { main.standalone { p.brand { (brand()) } section.card { h1 { (title) } (content) } } },
    )
}

/// For a failure before the operator is known.
pub fn failure(Failure(problem): Failure, form: &Fields) -> Response {
    let content =
        html! { (refusal(&problem)) (what_was_typed(form)) p { a href="/" { "Back to the overview" } } };
    (status_of(&problem), signed_out(&problem.title, content)).into_response()
}

pub fn status_of(problem: &Problem) -> StatusCode {
    StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

fn refusal(problem: &Problem) -> Markup {
    html! { p.notice.bad role="alert" { strong { (problem.title) ": " } (parts::prose(&problem.detail)) } }
}

/// The free text of a form that cannot be shown again, so that it can be copied.
fn what_was_typed(form: &Fields) -> Markup {
    let texts =
        Vec::from_iter(["reason", "text", "evidence", "settings"].iter().filter_map(|name| form.given(name)));
    html! {
        @if !texts.is_empty() {
            div.notice.warn #typed { p { "What you typed:" } @for text in texts { blockquote { (text) } } }
        }
    }
}

fn brand() -> Markup {
    html! { img src="/icon.svg" alt="" width="20" height="20"; "Intent Ledger" }
}

fn document(title: &str, refreshes: bool, body: Markup) -> Html<String> {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                @if refreshes { meta http-equiv="refresh" content=(REFRESH_SECONDS); }
                title { (title) " · Intent Ledger" }
                link rel="stylesheet" href="/console.css";
                link rel="icon" href="/icon.svg";
            }
            body { (body) }
        }
    };
    Html(page.into_string())
}
