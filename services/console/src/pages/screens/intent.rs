//! One intent: its evidence, and what an operator can do about it.

use crate::pages::cards::{incidents, intent_acts, proposal, timeline, trail};
use crate::pages::parts::{self, age, badge, code, facts, intent_link, text, time};
use crate::pages::visit::{Rendered, Shown, Visit};
use crate::pages::words::{grouped, signed};
use domain::{Acknowledgment, Kind, State};
use maud::{Markup, html};
use protocol::operator::{FixMessage, IntentDetail, Proposal, ProposalStatus};

pub async fn render(visit: &Visit) -> Rendered {
    let (service, tenant) = (&visit.service, visit.segments.text("tenant"));
    let detail = service.intent(tenant, visit.segments.value("ref")?).await?;
    let intent = &detail.summary;
    let is_pending = |proposal: &&Proposal| proposal.status == ProposalStatus::Pending;

    let content = html! {
        div {
            h1 {
                (intent.terms()) " " span #state { (parts::state(intent.state)) }
                @if detail.attested { (badge("calm", "attested")) }
                @if intent.escalated_at.is_some() { (badge("bad", "escalated")) }
            }
            p.hint {
                (intent.tenant) " · " code { (intent.reference) } " · in this state for " (age(visit, intent.changed_at))
                " · the customer sees “" (detail.status_text) "”"
            }
        }
        (cancel_in_doubt(visit, &detail))
        @if intent.kind == Kind::Place { section.card #trail { header { h2 { "Trail" } } (trail::render(&detail)) } }
        div.columns {
            div.stack {
                @for proposal in detail.proposals.iter().filter(is_pending) { (proposal::render(visit, proposal)) }
                section.card { header { h2 { "Timeline" } } (timeline::render(&detail)) }
                section.card {
                    header { h2 { "Venue acknowledgment" } }
                    @match &detail.venue_acknowledgment {
                        Some(stated) => div.padded { (acknowledgment(stated)) },
                        None => p.empty { "The ledger has no record from the venue." },
                    }
                }
                @if !detail.fix_messages.is_empty() {
                    section.card #messages { header { h2 { "FIX messages" } } (fix_messages(&detail)) }
                }
                @if !detail.incidents.is_empty() {
                    section.card { header { h2 { "Incidents" } } (incidents::rows(visit, &detail.incidents)) }
                }
                @for proposal in detail.proposals.iter().filter(|it| !is_pending(it)) { (proposal::render(visit, proposal)) }
            }
            div.stack {
                section.card { header { h2 { "Intent" } } div.padded { (about(visit, &detail)) } }
                @if service.may_act() {
                    section.card { header { h2 { "Act" } } div.padded { (intent_acts::render(visit, &detail).await?) } }
                }
            }
        }
    };
    Ok(Shown::Page(format!("Intent {:.12}", intent.reference), content))
}

fn cancel_in_doubt(visit: &Visit, detail: &IntentDetail) -> Markup {
    html! {
        @if detail.is_being_canceled || !detail.unsettled_cancels.is_empty() {
            section.notice.bad #cancel-in-doubt {
                strong { "Its cancel is not confirmed, so this order may still trade." }
                ul {
                    @for cancel in &detail.unsettled_cancels {
                        li {
                            "The cancel " (intent_link(&cancel.tenant, cancel.reference)) " has been "
                            (parts::state(cancel.state)) " for " (age(visit, cancel.changed_at)) "."
                        }
                    }
                    @if detail.is_being_canceled { li { "The ledger issues cancels until the order closes." } }
                }
            }
        }
    }
}

fn about(visit: &Visit, detail: &IntentDetail) -> Markup {
    let intent = &detail.summary;
    let hold = intent.held.as_ref().map(|held| {
        html! { span #hold { @if held.amount.is_zero() { "Nothing is held" } @else { strong { (grouped(held)) } } } }
    });
    let trace = match (&detail.trace_id, &visit.trace_url) {
        (Some(id), Some(template)) => {
            html! { a.code href=(template.replace("{trace_id}", id)) rel="noreferrer" { (id) } }
        }
        (Some(id), None) => code(id),
        (None, _) => html! { span.dim { "Not sampled" } },
    };
    let payload = detail.payload.as_ref().and_then(|json| serde_json::from_value(json.clone()).ok());
    let moved = (intent.kind == Kind::Place).then(|| {
        html! {
            span #moved {
                @for (asset, amount) in &detail.money_moved { div { (signed(amount)) " " (asset) } }
                @if detail.money_moved.is_empty() { "None" }
            }
        }
    });
    html! {
        (facts(&[
            ("Type", payload.as_ref().and_then(trail::order_type).map(text)),
            ("Average price", detail.average_fill_price.as_ref().map(grouped).map(text)),
            ("Money moved", moved),
            (if intent.target.is_some() { "Its order's hold" } else { "Hold" }, hold),
            ("Reason", detail.reason.as_ref().map(|it| html! { code { (it.code) } " " span.words { (it.message) } })),
            ("Client id", detail.intent_id.as_ref().map(code)),
            ("Account", detail.account.as_ref().map(|name| parts::account_link(visit, &intent.tenant, name))),
            ("Venue", intent.venue.as_ref().map(text)),
            ("Target", intent.target.map(|target| intent_link(&intent.tenant, target))),
            ("Intake receipt", Some(time(intent.received_at))),
            ("Send permit", intent.permit_at.map(time)),
            ("Claim epoch", Some(text(intent.claim_epoch))),
            ("Times asked", (intent.state == State::Unknown).then(|| text(intent.queries))),
            ("Assignee", intent.assignee.as_ref().map(text)),
            ("Trace", Some(trace)),
            ("Payload hash", intent.payload_hash.map(code)),
        ]))
        @if let Some(payload) = &detail.payload { details { summary { "Payload" } pre { (format!("{payload:#}")) } } }
    }
}

fn fix_messages(detail: &IntentDetail) -> Markup {
    let row = |message: &FixMessage| {
        html! {
            td { (time(message.at)) }
            td { @if message.is_inbound { "Received" } @else { "Sent" } }
            td.words { code { (message.text.replace('|', " | ")) } }
        }
    };
    let is_gap_fill = |message: &FixMessage| !message.is_inbound && message.text.contains("|35=4|");
    html! {
        (parts::table(&["At", "", "Message"], detail.fix_messages.iter().map(row).collect(), ""))
        @if detail.summary.state == State::Unknown && detail.fix_messages.iter().any(is_gap_fill) {
            p.hint.padded {
                "The venue asked for this message again, and got a gap fill. That is no proof that it never acted on it: "
                "a venue that fails just after acting asks too."
            }
        }
    }
}

fn acknowledgment(stated: &Acknowledgment) -> Markup {
    let amount = |amount: &Option<_>| amount.as_ref().map(grouped).map(text);
    let fees = stated.fees.as_ref().filter(|fees| !fees.is_empty());
    facts(&[
        ("Venue's order id", stated.venue_order_id.as_ref().map(code)),
        ("Version", Some(text(stated.version))),
        ("Quantity", amount(&stated.quantity)),
        ("Price", amount(&stated.price)),
        ("Filled quantity", amount(&stated.filled_quantity)),
        ("Filled notional", amount(&stated.filled_notional)),
        ("Fees", fees.map(|fees| html! { @for (asset, fee) in fees { div { (grouped(fee)) " " (asset) } } })),
        ("Venue's time", Some(time(stated.at))),
    ])
}
