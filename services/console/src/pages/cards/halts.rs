//! Halts in force, each with its own way to lift it.

use crate::pages::act::Act;
use crate::pages::form::Form;
use crate::pages::parts::{account_link, age, or_dash, table};
use crate::pages::visit::Visit;
use maud::{Markup, html};
use protocol::operator::{Halt, Scope};

pub fn rows(visit: &Visit, halts: &[Halt]) -> Markup {
    let row = |halt: &Halt| {
        let newest =
            halts.iter().filter(|it| it.scope == halt.scope).map(|it| it.id).max().unwrap_or(halt.id);
        let subject = [("scope", scope_value(&halt.scope)), ("halt", halt.id.to_string())];
        let resume = Form::new(visit, Act::Resume, &subject).showing(newest);
        html! {
            td.words { strong {
                @if let Scope::Account { tenant, account } = &halt.scope {
                    "account " (account_link(visit, tenant, account)) " of " (tenant)
                } @else {
                    (halt.scope)
                }
            } }
            td { (halt.set_by) }
            td.number { (age(visit, halt.since)) }
            td.words { (or_dash(halt.reason.as_ref())) }
            td { @if may_halt(visit, &halt.scope) { (resume.render("row", "Resume", resume.line("reason", "Why it is safe again", true))) } }
        }
    };
    table(&["Halted", "By", ">For", "Reason", ""], halts.iter().map(row).collect(), "Nothing is halted.")
}

pub fn may_halt(visit: &Visit, scope: &Scope) -> bool {
    visit.service.is_unlimited() || !matches!(scope, Scope::Venue { .. })
}

pub fn scope_value(scope: &Scope) -> String {
    serde_json::json!(scope).to_string()
}

pub fn open_orders_choice(form: &Form, initial: &str) -> Markup {
    let choices = [("leave".into(), "Leave them".into()), ("cancel".into(), "Cancel them".into())];
    form.select("open_orders", "Open orders", initial, &choices)
}
