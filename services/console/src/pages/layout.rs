//! The frame around every page.

use super::acts::Act;
use super::screens::Screen;
use super::visit::Visit;
use super::{form, parts};
use crate::failure::Failure;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use protocol::problem::Problem;

const REFRESH_SECONDS: u32 = 10;

pub fn signed_in(visit: &Visit, screen: Screen, title: &str, content: Markup) -> Html<String> {
    let (status, operator) = (&visit.status, &visit.service.operator);
    let sections = [
        (Screen::Overview, "/", "Overview", 0),
        (
            Screen::Escalations,
            "/escalations",
            "Escalations",
            status.tenants.iter().map(|it| it.escalations).sum(),
        ),
        (Screen::Incidents, "/incidents", "Incidents", status.open_incidents.values().sum()),
        (Screen::Approvals, "/approvals", "Approvals", status.pending_proposals),
        (Screen::Halts, "/halts", "Halts", 0),
        (Screen::Sessions, "/sessions", "FIX", 0),
        (Screen::Tenants, "/tenants", "Tenants", 0),
        (Screen::Markets, "/markets", "Markets", 0),
        (Screen::Gate, "/gate", "Gate", 0),
        (Screen::Actions, "/actions", "Actions", 0),
    ];
    let tenants = operator.tenants.as_ref().map_or("every tenant".into(), |tenants| tenants.join(", "));
    let done = visit.done.as_ref().and_then(|act| act.parse::<Act>().ok());
    let body = html! {
        a.skip href="#main" { "Skip to the content" }
        header.top {
            a.brand href="/" { (brand()) }
            nav aria-label="Sections" {
                @for (section, path, name, count) in sections {
                    a href=(path) aria-current=[(section == screen).then_some("page")] {
                        (name)
                        @if count > 0 { " " span.count { (parts::grouped(count)) } }
                    }
                }
            }
            // A POST, so that a client's id never enters a URL.
            form.search method="post" action="/search" role="search" {
                (form::token(visit))
                input type="search" name="id" required accesskey="/" autocomplete="off" spellcheck="false"
                    placeholder="Find a ref or client id" aria-label="Find an intent by ref or client id";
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
            @if let Some(act) = done { p.notice.good role="status" { (act.confirmation()) } }
            @if let Some(secret) = &visit.secret { p.notice.words { code #secret { (secret) } } }
            (content)
        }
        footer { "As of " (parts::time(status.at)) ". Times are UTC." }
    };
    document(title, screen == Screen::Overview && visit.query.text("refresh") == "on", body)
}

pub fn signed_out(title: &str, content: Markup) -> Html<String> {
    document(
        title,
        false,
        html! { main.standalone { p.brand { (brand()) } section.card { h1 { (title) } (content) } } },
    )
}

/// For a failure before the operator is known.
pub fn failure(Failure(problem): Failure) -> Response {
    let content = html! { (refusal(&problem)) p { a href="/" { "Back to the overview" } } };
    (status_of(&problem), signed_out(&problem.title, content)).into_response()
}

pub fn status_of(problem: &Problem) -> StatusCode {
    StatusCode::from_u16(problem.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

fn refusal(problem: &Problem) -> Markup {
    html! { p.notice.bad role="alert" { strong { (problem.title) ": " } (parts::prose(&problem.detail)) } }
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
