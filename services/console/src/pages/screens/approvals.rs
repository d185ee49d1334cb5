//! Attestations and adjustments, for the second operator.

use super::{Rendered, Shown};
use crate::pages::acts::Act;
use crate::pages::form::{Form, filters, tenant_choice};
use crate::pages::parts::{
    badge, code, facts, grouped, heading, incident_link, intent_link, pager, text, time,
};
use crate::pages::visit::Visit;
use maud::{Markup, html};
use protocol::operator::{Proposal, ProposalFilter, ProposalStatus, Proposed};

pub async fn render(visit: &Visit) -> Rendered {
    let mut filter: ProposalFilter = visit.filter()?;
    let status = *filter.status.get_or_insert(ProposalStatus::Pending);
    let page = visit.service.proposals(&filter).await?;
    let others = [ProposalStatus::Approved, ProposalStatus::Declined, ProposalStatus::Overtaken];
    let choices =
        [("status", "Status", "pending", others.map(|it| it.to_string()).into()), tenant_choice(visit)];
    let about = "An attestation or an adjustment takes two people. Check the evidence at its source before you approve.";
    let content = html! {
        (heading("Approvals", about, filters(visit, &choices)))
        @for proposal in &page.proposals { (card(visit, proposal)) }
        @if page.proposals.is_empty() { section.card { p.empty { "No proposal is " (status) "." } } }
        (pager(visit, &page.next_cursor))
    };
    Ok(Shown::Page("Approvals".into(), content))
}

pub fn card(visit: &Visit, proposal: &Proposal) -> Markup {
    let [approve, decline] =
        [Act::Approve, Act::Decline].map(|act| Form::new(visit, act, &[("id", proposal.id.to_string())]));
    let is_own = proposal.proposed_by == visit.service.operator.name;
    let tone = match proposal.status {
        ProposalStatus::Pending => "warn",
        ProposalStatus::Approved => "good",
        ProposalStatus::Declined | ProposalStatus::Overtaken => "plain",
    };
    let decided = proposal.decided_at.zip(proposal.decided_by.as_ref());
    html! {
        section.card.proposal {
            header {
                h2 { "Proposal " (proposal.id) " " (badge(tone, proposal.status)) }
                span.dim { "By " (proposal.proposed_by) ", " (time(proposal.proposed_at)) }
            }
            div.padded {
                (facts(&[
                    ("Tenant", Some(text(&proposal.tenant))),
                    ("Intent", proposal.reference.map(|reference| intent_link(&proposal.tenant, reference))),
                    ("Resolves", proposal.incident.map(incident_link)),
                    ("Change", Some(change(&proposal.change))),
                    ("Evidence", Some(html! { blockquote { (proposal.evidence) } })),
                    ("Decided", decided.map(|(at, by)| html! { "By " (by) ", " (time(at)) })),
                    ("Note", proposal.note.as_ref().map(|note| html! { span.words { (note) } })),
                ]))
                @if proposal.status == ProposalStatus::Pending {
                    @if is_own {
                        p.hint { "You proposed this, so another operator must approve it." }
                    } @else {
                        (approve.render("row main approve", "Approve", approve.line("reason", "What you checked (optional)", false)))
                    }
                    (decline.render("row", if is_own { "Withdraw" } else { "Decline" }, decline.line("reason", "Why not", true)))
                }
            }
        }
    }
}

fn change(change: &Proposed) -> Markup {
    html! {
        @match change {
            Proposed::Fence => {
                strong { "Fence. " } "The intent becomes NOT_ACCEPTED_FENCED. An order's hold is released; "
                "a cancel or amend leaves its order as it was."
            }
            Proposed::Record { record } => {
                p { strong { "Record. " } "The intent becomes " (record.status.state()) ", and its money follows these figures." }
                pre { (format!("{:#}", serde_json::json!(record))) }
            }
            Proposed::Adjustment { account_key, instrument, quantity, balances } => {
                p { strong { "Adjustment " } "of account " (code(account_key)) }
                p { "The position in " (instrument) " moves by " strong { (grouped(quantity)) } "." }
                @for (asset, amount) in balances { p { "The " (asset) " balance moves by " strong { (grouped(amount)) } "." } }
            }
        }
    }
}
