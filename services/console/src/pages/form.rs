//! Forms that act, and forms that filter.

use super::act::Act;
use super::visit::Visit;
use maud::{Markup, html};
use protocol::operator::MAX_NOTE_CHARS;
use protocol::problem::ProblemCode;

pub struct Form<'a> {
    visit: &'a Visit,
    hidden: Vec<(&'static str, String)>,
    /// It was just sent and refused, so it shows what was typed.
    pub is_refused: bool,
}

impl<'a> Form<'a> {
    /// `subject` says what the act is about.
    pub fn new(visit: &'a Visit, act: Act, subject: &[(&'static str, String)]) -> Self {
        Self::for_several_acts(visit, &[subject, &[("act", act.to_string())]].concat())
    }

    /// Each of its buttons names its own act.
    pub fn for_several_acts(visit: &'a Visit, hidden: &[(&'static str, String)]) -> Self {
        let is_refused =
            visit.refusal.is_some() && hidden.iter().all(|(name, value)| visit.form.text(name) == value);
        Self { visit, hidden: hidden.into(), is_refused }
    }

    /// Says what the page shows of something that others can change, so that a stale form is refused.
    pub fn showing(mut self, seen: impl ToString) -> Self {
        let mut seen = seen.to_string();
        if self.is_refused && self.visit.form.text("seen") != seen {
            if self.visit.refusal.as_ref().is_some_and(|problem| problem.code == ProblemCode::Conflict) {
                // What was typed was meant for other facts, so the form starts afresh.
                self.is_refused = false;
            } else {
                // The operator has not been told of the change yet.
                seen = self.visit.form.text("seen").into();
            }
        }
        self.hidden.push(("seen", seen));
        self
    }

    pub fn line(&self, name: &str, label: &str, is_required: bool) -> Markup {
        html! {
            label { span { (label) } input name=(name) value=(self.typed(name, "")) required[is_required] autocomplete="off"; }
        }
    }

    pub fn prefilled(&self, name: &str, label: &str, initial: &str) -> Markup {
        html! { label { span { (label) } input name=(name) value=(self.typed(name, initial)) autocomplete="off"; } }
    }

    /// Offered only once the figures have been refused as unusual, and never ticked in advance.
    pub fn confirmation_of_unusual(&self) -> Markup {
        let fields = self.visit.refusal.iter().flat_map(|problem| problem.fields.iter().flatten());
        html! {
            @if self.is_refused && fields.into_iter().any(|field| field == "confirm_unusual") {
                label.tick { input type="checkbox" name="confirm_unusual"; " I have checked these figures, and they are right" }
            }
        }
    }

    pub fn area(&self, name: &str, label: &str, is_required: bool) -> Markup {
        html! {
            label {
                span { (label) }
                textarea name=(name) required[is_required] maxlength=(MAX_NOTE_CHARS) rows="3" { (self.typed(name, "")) }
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
        self.render_with_buttons(style, html! { (fields) button { (button) } })
    }

    pub fn render_with_buttons(&self, style: &str, content: Markup) -> Markup {
        if !self.visit.service.may_act() {
            return html! {};
        }
        if self.is_refused {
            self.visit.note_form_shown_again();
        }
        html! {
            form.(style) method="post" action=(self.visit.link(&[])) {
                (token(self.visit))
                input type="hidden" name="once" value=(self.visit.once);
                @for (name, value) in &self.hidden { input type="hidden" name=(name) value=(value); }
                (content)
            }
        }
    }

    pub fn typed<'t>(&'t self, name: &str, initial: &'t str) -> &'t str {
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

/// `typed` are the names and labels of the parameters that are free text.
pub fn filters(visit: &Visit, choices: &[Choice], typed: &[(&str, &str)]) -> Markup {
    html! {
        form.filters {
            @for (name, label, unset, values) in choices {
                // A link may have a value that the list lacks, and the page must not then say "All".
                @let unlisted = visit.query.given(name).filter(|chosen| !values.contains(chosen) && chosen != unset);
                @let values = values.iter().cloned().chain(unlisted).map(|value| (value.clone(), value));
                @let options: Vec<_> = [(String::new(), unset.to_string())].into_iter().chain(values).collect();
                (select(name, label, visit.query.text(name), &options))
            }
            @for (name, label) in typed {
                label { span { (label) } input name=(name) value=(visit.query.text(name)) placeholder="2027-01-02 15:04"; }
            }
            button { "Filter" }
            @if visit.is_filtered() { a href=(visit.path) { "Clear" } }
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
