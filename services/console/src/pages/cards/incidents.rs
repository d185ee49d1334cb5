//! A list of incidents.

use crate::pages::parts::{age, badge, or_dash, table};
use crate::pages::visit::Visit;
use maud::{Markup, html};
use protocol::operator::IncidentReport;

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
        visit.if_empty("No incident is open."),
    )
}

pub fn status(incident: &IncidentReport) -> Markup {
    if incident.resolved_at.is_some() { badge("plain", "resolved") } else { badge("warn", "open") }
}
