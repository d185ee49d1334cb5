//! Forms, and the fields that they send.

use super::acts::Act;
use super::visit::Visit;
use crate::failure::Failure;
use maud::{Markup, html};
use protocol::operator::MAX_NOTE_CHARS;
use protocol::problem::Problem;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

/// Of a form, a query or a path. It has no `Debug`, as it may hold a token or a client's id.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
pub struct Fields(pub BTreeMap<String, String>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        // Any bytes can be read as pairs of strings.
        serde_urlencoded::from_bytes(encoded).unwrap_or_default()
    }

    /// Blank if it is absent.
    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }

    /// `None` if it is blank.
    pub fn given(&self, name: &str) -> Option<String> {
        Some(self.text(name).trim()).filter(|text| !text.is_empty()).map(Into::into)
    }

    pub fn value<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, Failure> {
        Ok(self
            .text(name)
            .parse()
            .map_err(|error| Problem::invalid(name, format!("is not valid: {error}")))?)
    }

    pub fn with<'a>(&'a self, changes: &[(&'a str, &'a str)]) -> BTreeMap<&'a str, &'a str> {
        let present = self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        present.chain(changes.iter().copied()).collect()
    }
}

/// A form that performs one act.
pub struct Form<'a> {
    visit: &'a Visit,
    hidden: Vec<(&'static str, String)>,
    /// It was just sent and refused, so it shows what was typed.
    pub is_refused: bool,
}

impl<'a> Form<'a> {
    /// `subject` says what the act is about.
    pub fn new(visit: &'a Visit, act: Act, subject: &[(&'static str, String)]) -> Self {
        let hidden = [subject, &[("act", act.to_string())]].concat();
        let is_refused =
            visit.refusal.is_some() && hidden.iter().all(|(name, value)| visit.form.text(name) == value);
        Self { visit, hidden, is_refused }
    }

    pub fn line(&self, name: &str, label: &str, is_required: bool) -> Markup {
        html! {
            label { span { (label) } input name=(name) value=(self.typed(name, "")) required[is_required] autocomplete="off"; }
        }
    }

    pub fn area(&self, name: &str, label: &str, initial: &str) -> Markup {
        html! {
            label {
                span { (label) }
                textarea.code[!initial.is_empty()] name=(name) required maxlength=(MAX_NOTE_CHARS)
                    rows=(initial.lines().count().max(3)) spellcheck=(initial.is_empty()) { (self.typed(name, initial)) }
            }
        }
    }

    /// For a document, which may be far longer than a note.
    pub fn document(&self, name: &str, label: &str, initial: &str) -> Markup {
        html! {
            label {
                span { (label) }
                textarea.code name=(name) required rows=(initial.lines().count().min(30)) spellcheck="false" { (self.typed(name, initial)) }
            }
        }
    }

    /// `choices` are values with their captions.
    pub fn select(&self, name: &str, label: &str, initial: &str, choices: &[(String, String)]) -> Markup {
        select(name, label, self.typed(name, initial), choices)
    }

    /// Nothing, for an operator who may only read.
    pub fn render(&self, style: &str, button: &str, fields: Markup) -> Markup {
        html! {
            @if self.visit.service.may_act() {
                form.(style) method="post" action=(self.visit.link(&[])) {
                    (token(self.visit))
                    @for (name, value) in &self.hidden { input type="hidden" name=(name) value=(value); }
                    (fields)
                    button { (button) }
                }
            }
        }
    }

    fn typed<'t>(&'t self, name: &str, initial: &'t str) -> &'t str {
        if self.is_refused { self.visit.form.text(name) } else { initial }
    }
}

pub fn token(visit: &Visit) -> Markup {
    html! { input type="hidden" name="csrf" value=(visit.form_token); }
}

/// One parameter of a list's query: its name, its label, the caption of "no value", and its values.
pub type Choice<'a> = (&'a str, &'a str, &'a str, Vec<String>);

pub fn tenant_choice(visit: &Visit) -> Choice<'static> {
    ("tenant", "Tenant", "All", visit.status.tenants.iter().map(|it| it.tenant.clone()).collect())
}

pub fn filters(visit: &Visit, choices: &[Choice]) -> Markup {
    html! {
        form.filters {
            @for (name, label, unset, values) in choices {
                @let values = values.iter().map(|value| (value.clone(), value.clone()));
                @let options: Vec<_> = [(String::new(), unset.to_string())].into_iter().chain(values).collect();
                (select(name, label, visit.query.text(name), &options))
            }
            button { "Filter" }
        }
    }
}

fn select(name: &str, label: &str, chosen: &str, choices: &[(String, String)]) -> Markup {
    html! {
        label {
            span { (label) }
            select name=(name) {
                @for (value, caption) in choices { option value=(value) selected[value == chosen] { (caption) } }
            }
        }
    }
}
