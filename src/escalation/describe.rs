//! `escalation show`.

use crate::actions;
use crate::operator::remote::{facts, or_blank, time};
use crate::order::print::table;
use client::operator::IntentDetail;
use domain::Step;

pub fn describe(detail: &IntentDetail) -> Vec<String> {
    let intent = &detail.summary;
    let attested = if detail.attested { ", attested" } else { "" };
    let signals =
        intent.signals.iter().map(|it| format!("{}  {}\n", time(it.at), it.what.replace('\n', " ")));
    let proposals = detail.proposals.iter().map(|it| format!("{}  {}  {}\n", it.id, it.status, it.change));
    let incidents = detail.incidents.iter().map(|it| format!("{}  {}\n", it.id, it.kind));
    let mut lines = facts([
        ("Ref", intent.reference.to_string()),
        ("Tenant", intent.tenant.clone()),
        ("Intent id", or_blank(detail.intent_id.as_ref())),
        ("Account", or_blank(detail.account.as_ref())),
        ("Intent", intent.terms()),
        ("Target", or_blank(intent.target)),
        ("State", format!("{}{attested}", intent.state)),
        ("Reason", or_blank(detail.reason.as_ref().map(|it| format!("{}: {}", it.code, it.message)))),
        (
            "Cancel in doubt",
            detail.unsettled_cancels.iter().map(|it| format!("{}  {}\n", it.reference, it.state)).collect(),
        ),
        ("Average price", or_blank(detail.average_fill_price.as_ref())),
        (
            "Money moved",
            detail.money_moved.iter().map(|(asset, amount)| format!("{amount} {asset}\n")).collect(),
        ),
        ("Held", or_blank(intent.held.as_ref())),
        ("Venue", or_blank(intent.venue.as_ref())),
        ("Payload hash", or_blank(intent.payload_hash)),
        ("Intake receipt", time(intent.received_at)),
        ("Send permit", or_blank(intent.permit_at.map(time))),
        ("Escalated", or_blank(intent.escalated_at.map(time))),
        ("Acknowledgment", or_blank(detail.venue_acknowledgment.as_ref().map(|it| serde_json::json!(it)))),
        ("Trace", or_blank(detail.trace_id.as_ref())),
        ("Assignee", or_blank(intent.assignee.as_ref())),
        ("Signals", signals.collect()),
        ("Proposals", proposals.collect()),
        ("Incidents", incidents.collect()),
    ]);
    let step = |step: &Step| {
        let fill = step.fill.as_ref().map(|fill| format!("{} at {}", fill.quantity, fill.price));
        [
            time(step.at),
            step.state.to_string(),
            step.claim_epoch.to_string(),
            step.basis.to_string(),
            or_blank(fill),
        ]
    };
    lines.push(String::new());
    lines.extend(table(["TIME", "STATE", "EPOCH", "BASIS", "FILL"], detail.steps.iter().map(step)));
    if !detail.actions.is_empty() {
        lines.push(String::new());
        lines.extend(actions::lines(&detail.actions));
    }
    lines
}
