//! Attestations and adjustments, for the second operator.

use crate::pages::cards::{intents, proposal};
use crate::pages::form::{filters, tenant_choice};
use crate::pages::parts::{heading, pager};
use crate::pages::visit::{Rendered, Shown, Visit};
use maud::html;
use protocol::operator::{PageFilter, ProposalFilter, ProposalStatus};

const ABOUT: &str =
    "An attestation or an adjustment takes two people. Check the evidence at its source before you approve.";
const INTENTS_PER_PAGE: u32 = 500;

pub async fn list(visit: &Visit) -> Rendered {
    let mut filter: ProposalFilter = visit.filter()?;
    filter.status.get_or_insert(ProposalStatus::Pending);
    let page = visit.service.proposals(&filter).await?;
    let others = [ProposalStatus::Approved, ProposalStatus::Declined, ProposalStatus::Overtaken];
    let choices =
        [("status", "Status", "pending", others.map(|it| it.to_string()).into()), tenant_choice(visit)];
    let content = html! {
        (heading("Approvals", ABOUT, filters(visit, &choices, &[])))
        @for it in &page.proposals { (proposal::render(visit, it)) }
        @if page.proposals.is_empty() { section.card { p.empty { (visit.if_empty("No proposal is pending.")) } } }
        (pager(visit, &page.next_cursor))
    };
    Ok(Shown::Page("Approvals".into(), content))
}

pub async fn one(visit: &Visit) -> Rendered {
    let found = visit.service.proposal(visit.segments.value("id")?).await?;
    let filter = PageFilter { cursor: visit.query.given("cursor"), limit: Some(INTENTS_PER_PAGE) };
    let page = visit.service.proposed_intents(found.id, &filter).await?;
    let title = format!("Proposal {}", found.id);
    let content = html! {
        (heading(&title, ABOUT, html! {}))
        (proposal::render(visit, &found))
        @if found.intents > 0 {
            section.card #intents {
                header { h2 { "Its intents" } span.dim { "As they are now" } }
                (intents::rows(&page.intents, "There are no more."))
            }
            (pager(visit, &page.next_cursor))
        }
    };
    Ok(Shown::Page(title, content))
}
