//! An intent's steps, the venue's signals and operators' actions, in the order of their times.

use crate::pages::parts::{self, tone_of};
use crate::pages::words::{grouped, past};
use domain::{Basis, Step};
use maud::{Markup, html};
use protocol::operator::{Action, IntentDetail};

pub fn render(detail: &IntentDetail) -> Markup {
    let intent = &detail.summary;
    let note = |name: &str, what: &str| html! { strong { (name) } p.hint.words { (what) } };
    let mut entries: Vec<_> = detail.steps.iter().map(|it| (it.at, tone_of(it.state), step(it))).collect();
    let permit = "From here on it may have reached the venue, so it is never sent again.";
    entries.extend(intent.permit_at.map(|at| (at, "plain", note("Send permit", permit))));
    let escalation = "It had been UNKNOWN for so long that it needs a person.";
    entries.extend(intent.escalated_at.map(|at| (at, "bad", note("Escalated", escalation))));
    let signals = detail.trail.first().map_or(&intent.signals, |own| &own.signals);
    entries
        .extend(signals.iter().map(|it| (it.at, "plain", note("Signal, which settles nothing", &it.what))));
    entries.extend(detail.actions.iter().rev().map(|it| (it.at, "calm", action(it))));
    entries.sort_by_key(|(at, ..)| *at);
    html! {
        ol.timeline {
            @for (at, tone, entry) in entries {
                li.(tone) { time datetime=(at.to_rfc3339()) { (format!("{:.23}", at.naive_utc().to_string())) } div { (entry) } }
            }
        }
    }
}

fn step(step: &Step) -> Markup {
    const ACKNOWLEDGMENT: &str = "Venue acknowledgment";
    let (name, meaning) = match step.basis {
        Basis::Receipt => ("Intake receipt", "The ledger recorded the intent. That is not an order placed."),
        Basis::Claim => ("Claimed", "A dispatcher won the claim."),
        Basis::NeverSent => ("Never sent", "The ledger stopped it while it had no send permit."),
        Basis::NoAnswer => ("No answer", "It may have been sent, and no record came."),
        Basis::HistoryLost => ("History lost", "The database lost history, so it may have been sent."),
        Basis::VenueAnswer => (ACKNOWLEDGMENT, "The venue's answer to the command."),
        Basis::VenueQuery => (ACKNOWLEDGMENT, "The venue's answer to a query."),
        Basis::VenueFeed => (ACKNOWLEDGMENT, "A record in the venue's feed."),
        Basis::VenueFence => ("Fenced", "The venue confirmed that it will refuse the intent for ever."),
        Basis::Attested => ("Attested", "The venue's word out of band, vouched for by two operators."),
        Basis::OrdersClosed => ("Orders closed", "Every order that it covers is closed."),
    };
    html! {
        strong { (name) } " " (parts::state(step.state))
        p.hint {
            (meaning) " " code { (step.basis) }
            @if step.claim_epoch > 0 { " · epoch " (step.claim_epoch) }
            @if let Some(version) = step.version { " · version " (version) }
        }
        @if let Some(fill) = &step.fill {
            p { "Filled " strong { (grouped(&fill.quantity)) } " at " (grouped(&fill.price)) " " code.dim { (fill.fill_id) } }
        }
    }
}

fn action(action: &Action) -> Markup {
    html! {
        strong { (action.operator) } " " (past(action.verb)) " " (action.subject)
        @if let Some(note) = &action.note { blockquote { (note) } }
    }
}
