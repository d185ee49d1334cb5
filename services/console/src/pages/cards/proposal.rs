//! A proposal with its effect, for its proposer and its approver.

use crate::pages::act::Act;
use crate::pages::form::Form;
use crate::pages::parts::{
    badge, facts, incident_link, intent_link, keyed_account_link, or_dash, prose, table, text, time,
};
use crate::pages::visit::Visit;
use crate::pages::words::{grouped, signed};
use maud::{Markup, html};
use protocol::operator::{Effect, Figure, Proposal, ProposalStatus, Proposed};

pub fn render(visit: &Visit, proposal: &Proposal) -> Markup {
    let tone = match proposal.status {
        ProposalStatus::Pending => "warn",
        ProposalStatus::Approved => "good",
        ProposalStatus::Declined | ProposalStatus::Overtaken => "plain",
    };
    let (tenant, effect) = (proposal.tenant.as_deref(), proposal.effect.as_ref());
    let account = tenant.zip(effect).and_then(|(tenant, effect)| {
        Some(keyed_account_link(tenant, effect.account_key?, effect.account.as_deref()))
    });
    let many = (proposal.intents > 1)
        .then(|| html! { a href=(path(proposal)) { (grouped(proposal.intents)) " intents" } });
    let decided = proposal.decided_at.zip(proposal.decided_by.as_ref());
    html! {
        section.card.proposal {
            header {
                h2 { "Proposal " (proposal.id) " " (badge(tone, proposal.status)) }
                span.dim { "By " (proposal.proposed_by) ", " (time(proposal.proposed_at)) }
            }
            div.padded {
                (facts(&[
                    ("Tenant", Some(text(tenant.unwrap_or("Several")))),
                    ("Account", account),
                    ("About", tenant.zip(proposal.reference).map(|(tenant, it)| intent_link(tenant, it)).or(many)),
                    ("Resolves", proposal.incident.map(incident_link)),
                    ("Change", Some(change(&proposal.change))),
                    ("Effect", effect.map(|effect| text(&effect.summary))),
                    ("Evidence", Some(html! { blockquote { (proposal.evidence) } })),
                    ("Decided", decided.map(|(at, by)| html! { "By " (by) ", " (time(at)) })),
                    ("Note", proposal.note.as_ref().map(|note| html! { span.words { (note) } })),
                ]))
            }
            @if let Some(effect) = effect {
                @if !effect.figures.is_empty() { (figures(&effect.figures)) }
                div.padded { (decision(visit, proposal, effect)) }
            }
        }
    }
}

fn path(proposal: &Proposal) -> String {
    format!("/approvals/{}", proposal.id)
}

fn figures(figures: &[Figure]) -> Markup {
    let row = |figure: &Figure| {
        html! {
            td { strong { (figure.name) } " " (figure.measure) }
            td.number { (or_dash(figure.before.as_ref().map(grouped))) }
            td.number { (signed(&figure.change)) }
            td.number { strong { (or_dash(figure.after.as_ref().map(grouped))) } }
        }
    };
    table(&["Of", ">Before", ">Change", ">After"], figures.iter().map(row).collect(), "")
}

fn decision(visit: &Visit, proposal: &Proposal, effect: &Effect) -> Markup {
    let [approve, decline] =
        [Act::Approve, Act::Decline].map(|act| Form::new(visit, act, &[("id", proposal.id.to_string())]));
    let is_own = proposal.proposed_by == visit.service.operator.name;
    html! {
        @for warning in &effect.warnings { p.notice.warn { strong { "Unusual: " } (prose(warning)) } }
        @if let Some(obstacle) = &effect.obstacle {
            p.notice.bad { strong { "It cannot be approved: " } (obstacle) }
        } @else if is_own {
            p.hint { "You proposed this, so another operator must approve it." }
        } @else if proposal.intents > 1 && visit.path != path(proposal) {
            p { a.review href=(path(proposal)) { "Review its " (grouped(proposal.intents)) " intents" } }
        } @else {
            (approve.render("row main approve", "Approve", approve.line("reason", "What you checked (optional)", false)))
        }
        (decline.render("row", if is_own { "Withdraw" } else { "Decline" }, decline.line("reason", "Why not", true)))
    }
}

fn change(change: &Proposed) -> Markup {
    html! {
        @match change {
            Proposed::Fence => "Fence",
            Proposed::Record { record } => {
                "Record: " (record.status) ", version " (record.version) ", at " (time(record.at))
                details.plain { summary { "All of its fields" } pre { (format!("{:#}", serde_json::json!(record))) } }
            }
            Proposed::Adjustment { instrument, quantity, balances, .. } => {
                "Adjustment: " (signed(quantity)) " " (instrument)
                @for (asset, amount) in balances { ", " (signed(amount)) " " (asset) }
            }
        }
    }
}
