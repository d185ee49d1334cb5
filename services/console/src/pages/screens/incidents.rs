//! The list of incidents, and one of them.

use super::{Rendered, Shown, approvals};
use crate::pages::acts::Act;
use crate::pages::form::{Form, filters, tenant_choice};
use crate::pages::parts::{
    age, badge, code, counted, facts, grouped, heading, intent_link, or_dash, pager, table, text, time,
};
use crate::pages::visit::Visit;
use domain::IncidentKind;
use maud::{Markup, html};
use protocol::operator::{IncidentReport, IncidentStatus, ProposalFilter};
use strum::VariantArray;

pub async fn list(visit: &Visit) -> Rendered {
    let page = visit.service.incidents(&visit.filter()?).await?;
    let choices = [
        (
            "status",
            "Status",
            "open",
            [IncidentStatus::Resolved, IncidentStatus::All].map(|it| it.to_string()).into(),
        ),
        ("kind", "Kind", "All", IncidentKind::VARIANTS.iter().map(ToString::to_string).collect()),
        tenant_choice(visit),
    ];
    let about = "Where the ledger and a venue disagreed, or either lost data. The ledger has already taken the safe course.";
    let content = html! {
        (heading(&counted(page.total, "incident", "incidents"), about, filters(visit, &choices)))
        section.card { (rows(visit, &page.incidents)) }
        (pager(visit, &page.next_cursor))
    };
    Ok(Shown::Page("Incidents".into(), content))
}

pub fn rows(visit: &Visit, incidents: &[IncidentReport]) -> Markup {
    let row = |incident: &IncidentReport| {
        html! {
            td { a href={ "/incidents/" (incident.id) } { (incident.id) " " (incident.kind) } }
            td { (status(incident)) }
            td.number { (age(visit, incident.opened_at)) }
            td { (or_dash(incident.tenant.as_ref())) }
            td { (or_dash(incident.venue.as_ref())) }
            td.words { (incident.detail) }
        }
    };
    table(
        &["Incident", "Status", ">Age", "Tenant", "Venue", "Detail"],
        incidents.iter().map(row).collect(),
        "No incidents.",
    )
}

pub async fn one(visit: &Visit) -> Rendered {
    let incident = visit.service.incident(visit.segments.value("id")?).await?;
    let filter = ProposalFilter { incident: Some(incident.id), ..Default::default() };
    let proposals = visit.service.proposals(&filter).await?.proposals;
    let intent = incident.tenant.as_ref().zip(incident.reference);
    let resolved = incident.resolved_at.zip(incident.resolved_by.as_ref());
    let title = format!("Incident {}", incident.id);
    let content = html! {
        div { h1 { (title) ": " (incident.kind) " " (status(&incident)) } p.words { (incident.detail) } }
        div.columns {
            div.stack {
                @for proposal in &proposals { (approvals::card(visit, proposal)) }
                section.card {
                    header { h2 { "Evidence" } }
                    div.padded {
                        (facts(&[
                            ("Opened", Some(time(incident.opened_at))),
                            ("Venue", incident.venue.as_ref().map(text)),
                            ("Tenant", incident.tenant.as_ref().map(text)),
                            ("Intent", intent.map(|(tenant, reference)| intent_link(tenant, reference))),
                            ("Runbook", Some(code(format_args!("docs/runbook.md#{}", incident.kind)))),
                            ("Resolved", resolved.map(|(at, by)| html! { "By " (by) ", " (time(at)) })),
                            ("Resolution", incident.resolution.as_ref().map(|note| html! { blockquote { (note) } })),
                        ]))
                        // As it came: reading it as JSON could round a number or drop a repeated field.
                        @if let Some(evidence) = &incident.evidence { pre { (evidence) } }
                    }
                }
            }
            @if incident.resolved_at.is_none() && visit.service.may_act() { div.stack { (acts(visit, &incident)) } }
        }
    };
    Ok(Shown::Page(title, content))
}

fn acts(visit: &Visit, incident: &IncidentReport) -> Markup {
    let [adjust, resolve] =
        [Act::Adjust, Act::Resolve].map(|act| Form::new(visit, act, &[("id", incident.id.to_string())]));
    html! {
        @if let Some((tenant, closing)) = incident.adjustment() {
            section.card {
                header { h2 { "Adjust the position" } }
                div.padded {
                    (adjust.render("tall main", "Propose the adjustment", html! {
                        p.hint {
                            "Once a second operator approves, the position in " (closing.instrument) " moves by "
                            (grouped(&closing.quantity)) " and this incident is resolved. Balances move only as you say."
                        }
                        @for (field, asset) in visit.service.assets_of(tenant, &closing.instrument) {
                            (adjust.line(field, &format!("Add to the {asset} balance (optional)"), false))
                        }
                        (adjust.area("evidence", "Evidence that the venue's figure is right", ""))
                    }))
                }
            }
        }
        section.card {
            header { h2 { "Resolve" } }
            div.padded {
                (resolve.render("tall", "Resolve", html! {
                    p.hint { "This moves no money and lifts no halt. The same cause will not open another incident." }
                    (resolve.area("reason", "What the cause was, and what was done", ""))
                }))
            }
        }
    }
}

fn status(incident: &IncidentReport) -> Markup {
    if incident.resolved_at.is_some() { badge("plain", "resolved") } else { badge("warn", "open") }
}
