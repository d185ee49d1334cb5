//! Small pieces that many pages share.

use super::visit::Visit;
use super::words::duration;
use domain::{AccountKey, Ref, State, Timestamp};
use maud::{Markup, PreEscaped, html};
use std::fmt::Display;

/// A tenant's name has no character that a path would need encoded.
pub fn intent_path(tenant: &str, reference: Ref) -> String {
    format!("/tenants/{tenant}/intents/{reference}")
}

pub fn intent_link(tenant: &str, reference: Ref) -> Markup {
    html! { a.code href=(intent_path(tenant, reference)) title=(reference) { (format!("{reference:.12}")) } }
}

pub fn account_path(tenant: &str, key: AccountKey) -> String {
    format!("/tenants/{tenant}/accounts/{key}")
}

pub fn account_link(visit: &Visit, tenant: &str, account: &str) -> Markup {
    let path = visit.service.account_key(tenant, account).map(|key| account_path(tenant, key));
    html! { a href=[path] { (account) } }
}

/// An account whose name is unknown or erased is shown by its key.
pub fn keyed_account_link(tenant: &str, key: AccountKey, name: Option<&str>) -> Markup {
    html! {
        a href=(account_path(tenant, key)) { @if let Some(name) = name { (name) } @else { code { (format!("{key:.12}")) } } }
    }
}

pub fn incident_link(id: i64) -> Markup {
    html! { a href={ "/incidents/" (id) } { "Incident " (id) } }
}

/// Our own sentences, with `code` between backquotes.
pub fn prose(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

pub fn age(visit: &Visit, since: Timestamp) -> Markup {
    html! {
        time datetime=(since.to_rfc3339()) title={ "Since " (since) } { (duration((visit.status.at - since).num_seconds())) }
    }
}

pub fn time(at: Timestamp) -> Markup {
    html! { time datetime=(at.to_rfc3339()) { (format!("{:.19}", at.to_string())) } }
}

pub fn or_dash(value: Option<impl maud::Render>) -> Markup {
    html! { @if let Some(value) = value { (value) } @else { span.dim { "–" } } }
}

/// `tone` is `good`, `warn`, `bad` or `plain`.
pub fn badge(tone: &str, text: impl Display) -> Markup {
    html! { span.badge.(tone) { (text) } }
}

pub fn tone_of(state: State) -> &'static str {
    match state {
        State::Unknown => "warn",
        _ if state.is_in_transit() || state.is_negative() => "plain",
        _ => "good",
    }
}

pub fn state(state: State) -> Markup {
    badge(tone_of(state), state)
}

/// A head that begins with `>` is set to the right, as numbers are.
pub fn table(heads: &[&str], rows: Vec<Markup>, if_empty: &str) -> Markup {
    html! {
        @if rows.is_empty() {
            p.empty { (if_empty) }
        } @else {
            div.scrolls {
                table {
                    thead { tr { @for head in heads { th.number[head.starts_with('>')] scope="col" { (head.trim_start_matches('>')) } } } }
                    tbody { @for row in rows { tr { (with_labels(heads, row)) } } }
                }
            }
        }
    }
}

/// On a phone a row is shown as a list, so each cell carries its column's head. Text is escaped by now, so `<td` can
/// only begin a cell.
fn with_labels(heads: &[&str], PreEscaped(row): Markup) -> Markup {
    html! {
        @for (cell, head) in row.split("<td").skip(1).zip(heads) {
            (PreEscaped("<td data-label=\"")) (head.trim_start_matches('>')) (PreEscaped("\"")) (PreEscaped(cell))
        }
    }
}

/// Those that have a value.
pub fn facts(facts: &[(&str, Option<Markup>)]) -> Markup {
    html! {
        dl { @for (name, value) in facts { @if let Some(value) = value { dt { (name) } dd { (value) } } } }
    }
}

pub fn text(value: impl Display) -> Markup {
    html! { (value) }
}

pub fn code(value: impl Display) -> Markup {
    html! { code { (value) } }
}

pub fn heading(title: &str, about: &str, tools: Markup) -> Markup {
    html! { div.heading { div { h1 { (title) } p.hint { (prose(about)) } } (tools) } }
}

pub fn pager(visit: &Visit, next_cursor: &Option<String>) -> Markup {
    html! {
        nav.pager aria-label="Pages" {
            @if !visit.query.text("cursor").is_empty() { a href=(visit.link(&[("cursor", "")])) { "First page" } }
            @if let Some(cursor) = next_cursor { a rel="next" href=(visit.link(&[("cursor", cursor)])) { "Next page" } }
        }
    }
}
