//! Lists of intents: the escalation queue, and what a search found.

use super::{Rendered, Shown};
use crate::pages::form::{filters, tenant_choice};
use crate::pages::parts::{self, age, badge, counted, grouped, heading, intent_link, or_dash, pager, table};
use crate::pages::visit::Visit;
use maud::{Markup, html};
use protocol::operator::{IntentSummary, Search};

pub async fn queue(visit: &Visit) -> Rendered {
    let queue = visit.service.escalations(&visit.filter()?).await?;
    let venues = visit.service.venues().venues.into_iter().map(|it| it.venue).collect();
    let choices = [
        tenant_choice(visit),
        ("venue", "Venue", "All", venues),
        ("assignee", "Assignee", "Anyone", vec![visit.service.operator.name.clone()]),
    ];
    let about =
        "Intents that have stayed UNKNOWN, oldest first. An entry closes by itself when evidence arrives.";
    let content = html! {
        (heading(&counted(queue.total, "escalation", "escalations"), about, filters(visit, &choices)))
        section.card { (rows(visit, &queue.escalations)) }
        (pager(visit, &queue.next_cursor))
    };
    Ok(Shown::Page("Escalations".into(), content))
}

pub fn rows(visit: &Visit, intents: &[IntentSummary]) -> Markup {
    let row = |intent: &IntentSummary| {
        let signal = intent.signals.last().map(|signal| &signal.what);
        html! {
            td { (intent_link(&intent.tenant, intent.reference)) }
            td.number { (age(visit, intent.changed_at)) }
            td { (intent.tenant) }
            td { (or_dash(intent.venue.as_ref())) }
            td { (intent.terms()) }
            td.number { (or_dash(intent.held.as_ref().map(grouped))) }
            td.number { (intent.claim_epoch) }
            td.clipped.dim title=[signal] { (or_dash(signal)) }
            td { (or_dash(intent.assignee.as_ref())) @if intent.awaits_approval { " " (badge("calm", "to approve")) } }
        }
    };
    let heads =
        ["Ref", ">UNKNOWN for", "Tenant", "Venue", "Intent", ">Held", ">Epoch", "Last signal", "Assignee"];
    table(&heads, intents.iter().map(row).collect(), "No intent is waiting for a person.")
}

pub async fn search(visit: &Visit) -> Rendered {
    let id = visit.form.text("id");
    if id.trim().is_empty() {
        return Ok(Shown::Elsewhere("/".into()));
    }
    let found = visit.service.search(&Search { id: id.into(), tenant: None, account: None }).await?.intents;
    if let [only] = found.as_slice() {
        return Ok(Shown::Elsewhere(parts::intent_path(&only.tenant, only.reference)));
    }
    let row = |intent: &IntentSummary| {
        html! {
            td { (intent_link(&intent.tenant, intent.reference)) }
            td { (intent.tenant) }
            td { (intent.terms()) }
            td { (parts::state(intent.state)) }
            td { (parts::time(intent.received_at)) }
        }
    };
    let nothing =
        "No intent has this ref or client id. That is no verdict: its request may still be on its way.";
    let content = html! {
        div { h1 { (counted(found.len() as u64, "match", "matches")) } p.hint.words { "For " code { (id) } } }
        section.card { (table(&["Ref", "Tenant", "Intent", "State", "Intake receipt"], found.iter().map(row).collect(), nothing)) }
    };
    Ok(Shown::Page("Search".into(), content))
}
