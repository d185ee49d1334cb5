//! Lists of intents.

use crate::pages::parts::{age, badge, intent_link, or_dash, state, table, time};
use crate::pages::visit::Visit;
use crate::pages::words::grouped;
use maud::{Markup, html};
use protocol::operator::IntentSummary;

pub fn rows(intents: &[IntentSummary], if_empty: &str) -> Markup {
    let row = |intent: &IntentSummary| {
        html! {
            td { (intent_link(&intent.tenant, intent.reference)) }
            td { (intent.tenant) }
            td { (or_dash(intent.venue.as_ref())) }
            td.words { (intent.terms()) }
            td { (state(intent.state)) }
            td { (time(intent.received_at)) }
        }
    };
    table(
        &["Ref", "Tenant", "Venue", "Intent", "State", "Intake receipt"],
        intents.iter().map(row).collect(),
        if_empty,
    )
}

/// `before_ref` gives what precedes each ref, such as a box to tick.
pub fn escalation_rows(
    visit: &Visit,
    intents: &[IntentSummary],
    before_ref: impl Fn(&IntentSummary) -> Markup,
) -> Markup {
    let row = |intent: &IntentSummary| {
        let signal = intent.signals.last().map(|signal| &signal.what);
        html! {
            td { (before_ref(intent)) (intent_link(&intent.tenant, intent.reference)) }
            td.number { (age(visit, intent.changed_at)) }
            td { (intent.tenant) }
            td { (or_dash(intent.venue.as_ref())) }
            td { (intent.terms()) }
            td.number { (or_dash(intent.held.as_ref().map(grouped))) }
            td.clipped.dim title=[signal] { (or_dash(signal)) }
            td { (or_dash(intent.assignee.as_ref())) @if intent.awaits_approval { " " (badge("calm", "to approve")) } }
        }
    };
    let heads = ["Ref", ">UNKNOWN for", "Tenant", "Venue", "Intent", ">Held", "Last signal", "Assignee"];
    table(&heads, intents.iter().map(row).collect(), visit.if_empty("No intent is waiting for a person."))
}
