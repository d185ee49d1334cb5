//! The append-only record.

use crate::pages::form::{filters, tenant_choice};
use crate::pages::parts::{heading, incident_link, intent_link, or_dash, pager, table, time};
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::past;
use maud::html;
use protocol::operator::{Action, Verb};
use strum::VariantArray;

pub async fn render(visit: &Visit) -> Rendered {
    let page = visit.service.actions(&visit.filter()?).await?;
    let choices = [
        tenant_choice(visit),
        ("operator", "Operator", "Anyone", visit.service.actor_names().await?),
        ("verb", "Kind", "All", Verb::VARIANTS.iter().map(ToString::to_string).collect()),
    ];
    let row = |action: &Action| {
        let intent = action.tenant.as_ref().zip(action.reference);
        let about = intent.map(|(tenant, reference)| intent_link(tenant, reference));
        html! {
            td.dim { (time(action.at)) }
            td { (action.operator) }
            td.words { (past(action.verb)) " " (action.subject) }
            td { (or_dash(action.tenant.as_ref())) }
            td { (or_dash(about.or(action.incident.map(incident_link)))) }
            td.words { (or_dash(action.note.as_ref())) }
        }
    };
    let heads = ["Time", "Operator", "Action", "Tenant", "About", "Why"];
    let about = "Who did what, when and why, newest first. Nothing here can be changed or removed.";
    let content = html! {
        (heading("Actions", about, filters(visit, &choices, &[("from", "From"), ("to", "Before")])))
        section.card { (table(&heads, page.actions.iter().map(row).collect(), visit.if_empty("Nobody has done anything yet."))) }
        (pager(visit, &page.next_cursor))
    };
    Ok(Shown::Page("Actions".into(), content))
}
