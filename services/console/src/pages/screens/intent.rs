//! One intent: its evidence, and what an operator can do about it.

use super::{Rendered, Shown, approvals, incidents, timeline};
use crate::pages::acts::Act;
use crate::pages::form::Form;
use crate::pages::parts::{self, age, badge, code, facts, grouped, intent_link, text, time};
use crate::pages::visit::Visit;
use domain::{Acknowledgment, Kind, State};
use maud::{Markup, html};
use protocol::operator::{FixMessage, IntentDetail, Proposal, ProposalStatus};

pub async fn render(visit: &Visit) -> Rendered {
    let (service, tenant) = (&visit.service, visit.segments.text("tenant"));
    let detail = service.intent(tenant, visit.segments.value("ref")?).await?;
    let intent = &detail.summary;
    let colleagues = service.colleagues(tenant).await?;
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
        div.columns {
            div.stack {
                @for proposal in detail.proposals.iter().filter(is_pending) { (approvals::card(visit, proposal)) }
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
                @for proposal in detail.proposals.iter().filter(|it| !is_pending(it)) { (approvals::card(visit, proposal)) }
            }
            div.stack {
                section.card { header { h2 { "Intent" } } div.padded { (about(visit, &detail)) } }
                @if service.may_act() {
                    section.card { header { h2 { "Act" } } div.padded { (acts(visit, &detail, colleagues)) } }
                }
            }
        }
    };
    Ok(Shown::Page(format!("Intent {:.12}", intent.reference), content))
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
    html! {
        (facts(&[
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

fn acts(visit: &Visit, detail: &IntentDetail, colleagues: Vec<String>) -> Markup {
    let intent = &detail.summary;
    let subject = [("tenant", intent.tenant.clone()), ("ref", intent.reference.to_string())];
    let [requery, cancel, assign, comment, fence, record] =
        [Act::Requery, Act::Cancel, Act::Assign, Act::Comment, Act::AttestFence, Act::AttestRecord]
            .map(|act| Form::new(visit, act, &subject));
    let mut assignees = vec![(String::new(), "Nobody".into())];
    assignees.extend(colleagues.into_iter().map(|name| (name.clone(), name)));
    let assignee = intent.assignee.as_ref().unwrap_or(&visit.service.operator.name);
    let evidence = "Evidence: who at the venue said so, when, and where a second operator can check";
    html! {
        @if intent.permit_at.is_some() || detail.venue_acknowledgment.is_some() {
            (requery.render("row", "Ask the venue now", requery.line("reason", "Why (optional)", false)))
        }
        @if intent.state.is_active() {
            (assign.render("row", "Assign", assign.select("assignee", "Operator", assignee, &assignees)))
        }
        (comment.render("row", "Comment", comment.line("text", "For the record", true)))
        @if intent.kind == Kind::Place && intent.state.is_active() {
            details #cancel open[cancel.is_refused] {
                summary { "Cancel the order" }
                (cancel.render("row grave", "Cancel it", cancel.line("reason", "Why", true)))
            }
        }
        @if intent.state == State::Unknown {
            details #fence open[fence.is_refused] {
                summary { "Attest a fence" }
                (fence.render("tall main", "Propose the fence", html! {
                    p.hint { "Only if the venue has confirmed that it does not have this intent, and will refuse it for ever. “Not found” is not enough." }
                    (fence.area("evidence", evidence, ""))
                }))
            }
        }
        @if let Some(draft) = &detail.record_draft {
            details #record open[record.is_refused] {
                summary { "Attest the venue's record" }
                (record.render("tall main", "Propose the record", html! {
                    p.hint { "Fill in the blanks as the venue stated them. Figures are totals so far, and amounts are strings." }
                    (record.area("record", "Record", &format!("{draft:#}")))
                    (record.area("evidence", evidence, ""))
                }))
            }
        }
    }
}
