//! Whether anything needs a person.

use crate::pages::cards::intents::escalation_rows;
use crate::pages::cards::plot;
use crate::pages::fields::url;
use crate::pages::parts::{age, badge, or_dash, table};
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::{counted, grouped};
use maud::{Markup, html};
use protocol::operator::{EscalationFilter, Halt, SessionState, TenantStatus, VenueStatus};
use std::cmp::Reverse;

const OLDEST_SHOWN: u32 = 5;
const TENANTS_SHOWN: usize = 20;
/// A cancel with no verdict leaves its order trading, so it needs a person even if it was never sent.
const SLOW_CANCEL_SECONDS: i64 = 30;
const SLOW_OUTBOX_SECONDS: i64 = 10;

pub async fn render(visit: &Visit) -> Rendered {
    let (service, status) = (&visit.service, &visit.status);
    let (venues, halts) = (service.venues().venues, service.halts().await?.halts);
    let sessions = service.sessions().await?.sessions;
    let session_of =
        |venue: &VenueStatus| sessions.iter().find(|it| it.venue == venue.venue).map(|it| it.state);
    let in_hours = Vec::from_iter(
        venues.iter().filter(|it| !it.retired && session_of(it) != Some(SessionState::OutsideHours)).cloned(),
    );
    let oldest =
        service.escalations(&EscalationFilter { limit: Some(OLDEST_SHOWN), ..Default::default() }).await?;
    let incidents: u64 = status.open_incidents.values().sum();
    let mut needs = needs(visit, oldest.total, &in_hours, &halts);
    // The outbox has every tenant's messages.
    if service.is_unlimited()
        && let (_, Some(since)) = service.store.outbox_backlog().await?
        && (status.at - since).num_seconds() >= SLOW_OUTBOX_SECONDS
    {
        needs.insert(0, html! { "Messages have waited " (age(visit, since)) " in the outbox. Check the relay and Kafka." });
    }
    let unknown: u64 = status.tenants.iter().map(|it| it.unknown_intents).sum();
    let unknown_since = status.tenants.iter().filter_map(|it| it.oldest_unknown_since).min();
    let tiles = [
        ("Escalations", "/escalations", oldest.total),
        ("Open incidents", "/incidents", incidents),
        ("Awaiting approval", "/approvals", status.pending_proposals),
        ("Halts", "/halts", halts.len() as u64),
    ];
    let mut tenants: Vec<_> = status.tenants.iter().collect();
    tenants.sort_by_key(|it| {
        Reverse((it.escalations, it.unknown_intents, it.oldest_unsettled_cancel_since.is_some()))
    });
    let refreshes = visit.query.text("refresh") == "on";
    let title = match needs.len() {
        0 => "Nothing needs a person".into(),
        count => counted(count as u64, "thing needs a person", "things need a person"),
    };

    let content = html! {
        section.notice.heading.(if needs.is_empty() { "good" } else { "warn" }) {
            div {
                h1 { (title) }
                @if needs.is_empty() {
                    p { "No escalation, incident, approval or halt is open, and no link is down." }
                } @else {
                    ul { @for need in &needs { li { (need) } } }
                }
            }
            a href=(visit.link(&[("refresh", if refreshes { "" } else { "on" })])) {
                @if refreshes { "Stop refreshing" } @else { "Keep refreshing" }
            }
        }
        div.tiles {
            div.card { "UNKNOWN now" strong { (grouped(unknown)) } }
            div.card { "Oldest UNKNOWN" strong { (or_dash(unknown_since.map(|since| age(visit, since)))) } }
            @for (name, path, count) in tiles { a.card href=(path) { (name) strong.warn[count > 0] { (grouped(count)) } } }
        }
        (plot::render(visit).await?)
        @if oldest.total > 0 {
            section.card {
                header { h2 { "First escalations" } a href="/escalations" { "All " (grouped(oldest.total)) } }
                (escalation_rows(visit, &oldest.escalations, |_| html! {}))
            }
        }
        div.columns {
            section.card {
                header {
                    h2 { "Tenants" }
                    @if tenants.len() > TENANTS_SHOWN { span.dim { "The " (TENANTS_SHOWN) " most in doubt, of " (tenants.len()) } }
                }
                (table(
                    &["Tenant", ">UNKNOWN", ">Escalated", ">Held in doubt", ">Oldest unsettled cancel"],
                    tenants.iter().take(TENANTS_SHOWN).map(|tenant| tenant_row(visit, tenant)).collect(),
                    "No tenants yet.",
                ))
            }
            section.card {
                header { h2 { "Venues" } }
                (table(&["Venue", "Link", "Orders", "Can"], venues.iter().map(|venue| venue_row(visit, venue, session_of(venue))).collect(), "No venues yet."))
            }
        }
    };
    Ok(Shown::Page(title, content))
}

/// The gravest first.
fn needs(visit: &Visit, escalations: u64, venues: &[VenueStatus], halts: &[Halt]) -> Vec<Markup> {
    let status = &visit.status;
    let mut needs = Vec::new();
    if status.recovering {
        needs.push(
            html! { "The database restarted or lost history. Orders wait until each venue's feed has been read to its end." },
        );
    }
    if status.standby_is_asynchronous {
        needs.push(html! { "PostgreSQL has a standby, and none is synchronous. A failover could lose receipts and withdrawals." });
    }
    for venue in venues.iter().filter(|venue| venue.link_up_since.is_none()) {
        needs.push(html! { "The link to " strong { (venue.venue) } " is down. Nothing is sent to it." });
    }
    let queues = [
        (escalations, "/escalations", "escalation", "escalations", "still UNKNOWN"),
        (
            status.open_incidents.values().sum(),
            "/incidents",
            "open incident",
            "open incidents",
            "to look into",
        ),
        (status.pending_proposals, "/approvals", "proposal", "proposals", "awaiting a second operator"),
        (halts.len() as u64, "/halts", "halt", "halts", "in force until someone resumes"),
    ];
    for (count, path, one, many, what) in queues.into_iter().filter(|(count, ..)| *count > 0) {
        needs.push(html! { a href=(path) { (counted(count, one, many)) } " " (what) "." });
    }
    let cancels =
        status.tenants.iter().filter_map(|it| Some((it.oldest_unsettled_cancel_since?, &it.tenant)));
    if let Some((since, tenant)) =
        cancels.min().filter(|(since, _)| (status.at - *since).num_seconds() >= SLOW_CANCEL_SECONDS)
    {
        needs.push(html! { "A cancel of " strong { (tenant) } " has not been confirmed for " (age(visit, since)) ". Check whether its order is still open." });
    }
    needs
}

fn tenant_row(visit: &Visit, tenant: &TenantStatus) -> Markup {
    let held: Vec<_> = tenant.held_in_doubt.iter().collect();
    html! {
        td { a href=(url("/escalations", [("tenant", tenant.tenant.as_str())])) { (tenant.tenant) } }
        td.number { (grouped(tenant.unknown_intents)) }
        td.number { (grouped(tenant.escalations)) }
        td.number {
            @for (asset, amount) in &held { div { (grouped(amount)) " " (asset) } }
            @if held.is_empty() { (or_dash(None::<&str>)) }
        }
        td.number { (or_dash(tenant.oldest_unsettled_cancel_since.map(|since| age(visit, since)))) }
    }
}

fn venue_row(visit: &Visit, venue: &VenueStatus, session: Option<SessionState>) -> Markup {
    let abilities = [venue.can_query.then_some("query"), venue.can_fence.then_some("fence")];
    let abilities = abilities.into_iter().flatten().collect::<Vec<_>>().join(", ");
    html! {
        td title=[venue.journal_id.as_ref().map(|id| format!("Journal {id}"))] { (venue.venue) }
        td {
            @if venue.retired { (badge("plain", "retired")) }
            @else if let Some(state) = session { a href="/sessions" { (super::sessions::state(state)) } }
            @else if let Some(since) = venue.link_up_since { (badge("good", "up")) " " span.dim { (age(visit, since)) } }
            @else { (badge("bad", "down")) }
        }
        td {
            @if venue.retired { (badge("plain", "refused")) }
            @else if venue.halted { (badge("bad", "halted")) }
            @else if !venue.in_sync { (badge("warn", "resyncing")) }
            @else if venue.link_up_since.is_none() { (badge("warn", "waiting")) }
            @else { (badge("good", "can be sent")) }
        }
        td { (or_dash(Some(abilities).filter(|it| !it.is_empty()))) }
    }
}
