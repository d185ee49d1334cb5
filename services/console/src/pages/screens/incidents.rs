//! The list of incidents, and one of them.

use crate::pages::act::Act;
use crate::pages::cards::incidents::{rows, status};
use crate::pages::cards::{intents, proposal, runbook};
use crate::pages::form::{Form, filters, tenant_choice};
use crate::pages::parts::{facts, heading, keyed_account_link, pager, text, time};
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::{counted, grouped, signed};
use domain::IncidentKind;
use maud::{Markup, html};
use protocol::operator::{IncidentReport, IncidentStatus, PositionGap, ProposalFilter};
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
        (heading(&counted(page.total, "incident", "incidents"), about, filters(visit, &choices, &[])))
        section.card { (rows(visit, &page.incidents)) }
        (pager(visit, &page.next_cursor))
    };
    Ok(Shown::Page("Incidents".into(), content))
}

pub async fn one(visit: &Visit) -> Rendered {
    let incident = visit.service.incident(visit.segments.value("id")?).await?;
    let filter = ProposalFilter { incident: Some(incident.id), ..Default::default() };
    let proposals = visit.service.proposals(&filter).await?.proposals;
    let position = incident.tenant.as_deref().zip(incident.position.as_ref());
    let resolved = incident.resolved_at.zip(incident.resolved_by.as_ref());
    let title = format!("Incident {}", incident.id);
    let content = html! {
        div { h1 { (title) ": " (incident.kind) " " (status(&incident)) } p.words { (incident.detail) } }
        div.columns {
            div.stack {
                @for proposal in &proposals { (proposal::render(visit, proposal)) }
                @if let Some((tenant, gap)) = position { (both_sides(tenant, gap)) }
                @if let Some(markdown) = &incident.runbook {
                    section.card #runbook { header { h2 { "From the runbook" } } (runbook::render(markdown)) }
                }
                section.card #orders {
                    header { h2 { "Orders affected" } span.dim { (which_orders(&incident)) } }
                    (intents::rows(&incident.orders, "There are none."))
                }
                section.card {
                    header { h2 { "Evidence" } }
                    div.padded {
                        (facts(&[
                            ("Opened", Some(time(incident.opened_at))),
                            ("Venue", incident.venue.as_ref().map(text)),
                            ("Tenant", incident.tenant.as_ref().map(text)),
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

fn which_orders(incident: &IncidentReport) -> &'static str {
    match (&incident.tenant, incident.reference, &incident.position) {
        (_, Some(_), _) => "",
        (_, _, Some(_)) => "The account's latest in this market",
        (None, ..) if incident.resolved_at.is_none() => {
            "The first 50 from before it that are in doubt or open"
        }
        _ => "Listed only while it is open",
    }
}

fn both_sides(tenant: &str, gap: &PositionGap) -> Markup {
    html! {
        section.card #position {
            header { h2 { "The position" } span.dim { "As compared at " (time(gap.compared_at)) } }
            div.padded {
                (facts(&[
                    ("Account", Some(keyed_account_link(tenant, gap.account_key, gap.account.as_deref()))),
                    ("Market", Some(text(&gap.instrument))),
                    ("The venue has", Some(text(grouped(&gap.at_venue)))),
                    ("The ledger has", Some(text(grouped(&gap.in_ledger)))),
                    ("Difference", Some(html! { strong { (signed(&gap.difference())) } })),
                ]))
            }
        }
    }
}

fn adjustment(visit: &Visit, id: i64, tenant: &str, gap: &PositionGap) -> Markup {
    if let Some(obstacle) = gap.obstacle_to(&gap.difference()) {
        return html! { p.hint { "It cannot be adjusted: " (obstacle) "." } };
    }
    let form = Form::new(visit, Act::Adjust, &[("id", id.to_string())]).showing(gap.difference());
    form.render(
        "tall main",
        "Propose the adjustment",
        html! {
            p.hint {
                "Once a second operator approves, the position in " (gap.instrument) " moves by "
                (signed(&gap.difference())) " and this incident is resolved. Balances move only as you say."
            }
            @for (field, asset) in visit.service.assets_of(tenant, &gap.instrument) {
                (form.line(field, &format!("Add to the {asset} balance (optional)"), false))
            }
            (form.area("evidence", "Evidence that the venue's figure is right", true))
            (form.confirmation_of_unusual())
        },
    )
}

fn acts(visit: &Visit, incident: &IncidentReport) -> Markup {
    let difference = incident.position.as_ref().map(|gap| gap.difference().to_string());
    let resolve = Form::new(visit, Act::Resolve, &[("id", incident.id.to_string())])
        .showing(difference.unwrap_or_default());
    html! {
        @if let Some((tenant, gap)) = incident.tenant.as_ref().zip(incident.position.as_ref()) {
            section.card #adjust {
                header { h2 { "Adjust the position" } }
                div.padded { (adjustment(visit, incident.id, tenant, gap)) }
            }
        }
        section.card {
            header { h2 { "Resolve" } }
            div.padded {
                (resolve.render("tall", "Resolve", html! {
                    p.hint {
                        "This moves no money and lifts no halt. "
                        @if incident.position.is_some() {
                            "Another incident opens if the difference changes, or ends and returns."
                        } @else {
                            "The same cause will not open another incident."
                        }
                    }
                    (resolve.area("reason", "What the cause was, and what was done", true))
                }))
            }
        }
    }
}
