//! Small pieces that many pages share.

use super::visit::Visit;
use domain::{Ref, State, Timestamp};
use maud::{Markup, html};
use std::fmt::Display;

/// Leaves out blank values.
pub fn encode<'a>(query: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let given: Vec<_> = query.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    serde_urlencoded::to_string(given).expect("pairs of strings can be encoded")
}

pub fn url<'a>(path: &str, query: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let query = encode(query);
    if query.is_empty() { path.into() } else { format!("{path}?{query}") }
}

/// A tenant's name has no character that a path would need encoded.
pub fn intent_path(tenant: &str, reference: Ref) -> String {
    format!("/tenants/{tenant}/intents/{reference}")
}

pub fn intent_link(tenant: &str, reference: Ref) -> Markup {
    html! { a.code href=(intent_path(tenant, reference)) title=(reference) { (format!("{reference:.12}")) } }
}

pub fn account_link(visit: &Visit, tenant: &str, account: &str) -> Markup {
    let path =
        visit.service.account_key(tenant, account).map(|key| format!("/tenants/{tenant}/accounts/{key}"));
    html! { a href=[path] { (account) } }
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

/// A count or an amount, with its thousands set apart.
pub fn grouped(number: impl Display) -> String {
    let mut text = number.to_string();
    let first = usize::from(text.starts_with('-'));
    let mut at = text.find(['.', ' ']).unwrap_or(text.len());
    while at > first + 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text
}

pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// In its two largest units.
pub fn duration(seconds: i64) -> String {
    let both = |large, unit, small, part| match small {
        0 => format!("{large} {unit}"),
        _ => format!("{large} {unit} {small} {part}"),
    };
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds} s"),
        60..3_600 => both(seconds / 60, "min", seconds % 60, "s"),
        3_600..86_400 => both(seconds / 3_600, "h", seconds / 60 % 60, "min"),
        _ => both(seconds / 86_400, "d", seconds / 3_600 % 24, "h"),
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
                    tbody { @for row in rows { tr { (row) } } }
                }
            }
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
