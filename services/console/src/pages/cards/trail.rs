//! An order's trail: who sent, amended and canceled it, and each of its fills.

use crate::pages::parts::{self, intent_link, or_dash, table, time};
use crate::pages::words::grouped;
use maud::{Markup, html};
use protocol::client::{Actor, ActorKind, BookedFill, Intent, MAX_PAGE, Payload, TrailItem};
use protocol::operator::IntentDetail;

pub fn render(detail: &IntentDetail) -> Markup {
    let row = |item: &TrailItem| {
        html! {
            td { (time(item.at)) }
            td { strong { (item.kind) } @if let Some(intent) = &item.intent { " " (intent_link(&detail.summary.tenant, intent.reference)) } }
            td.words { (or_dash(item.intent.as_ref().and_then(request).or_else(|| item.fill.as_ref().map(fill)))) }
            td.words {
                @if let Some(by) = &item.by { div { (actor(by)) } }
                @if let Some(by) = &item.stopped_by { div { "stopped by " (actor(by)) } }
                @for by in &item.attested_by { div { "attested by " (actor(by)) } }
            }
            td.words {
                @if let Some(intent) = &item.intent {
                    (parts::state(intent.state))
                    @if let Some(reason) = &intent.reason { " " code { (reason.code) } }
                }
            }
        }
    };
    html! {
        (table(&["Time", "What", "Terms", "By", "Outcome"], detail.trail.iter().map(row).collect(), ""))
        @if detail.trail.len() >= MAX_PAGE as usize {
            p.hint.padded { "These are the first " (grouped(MAX_PAGE)) ". The account's page has the later movements." }
        }
    }
}

/// Such as "limit, gtc, post only".
pub fn order_type(payload: &Payload) -> Option<String> {
    let flag = |is_set: Option<bool>, name: &str| (is_set == Some(true)).then(|| name.to_owned());
    let parts = [
        Some(payload.order_type?.to_string()),
        payload.stop_price.as_ref().map(|price| format!("stop at {}", grouped(price))),
        payload.time_in_force.map(|it| it.to_string()),
        payload.expires_at.map(|at| format!("until {:.19}", at.to_string())),
        flag(payload.post_only, "post only"),
        flag(payload.reduce_only, "reduce only"),
    ];
    Some(Vec::from_iter(parts.into_iter().flatten()).join(", "))
}

fn request(intent: &Intent) -> Option<String> {
    let payload: Payload = serde_json::from_str(intent.payload.as_ref()?.get()).ok()?;
    let parts = [
        payload.side.map(|side| side.to_string()),
        payload.quantity.as_ref().map(grouped),
        payload.quote_quantity.as_ref().map(|sum| format!("for {}", grouped(sum))),
        payload.price.as_ref().map(|price| format!("at {}", grouped(price))),
        payload.expected_version.map(|version| format!("if at version {version}")),
    ];
    Some(Vec::from_iter(parts.into_iter().flatten()).join(" ")).filter(|terms| !terms.is_empty())
}

fn fill(fill: &BookedFill) -> String {
    let price = fill.price.as_ref().map(|price| format!(" at {}", grouped(price))).unwrap_or_default();
    let fees = fill.fees.iter().map(|(asset, fee)| format!(", fee {} {asset}", grouped(fee)));
    let id = fill.fill_id.as_ref().map(|id| format!(" ({id})")).unwrap_or_default();
    format!("{}{price}{}{id}", grouped(&fill.quantity), String::from_iter(fees))
}

fn actor(actor: &Actor) -> String {
    let name = actor.name.as_deref().unwrap_or_default();
    match actor.kind {
        ActorKind::Key => format!("key {} {name}", actor.key_id.unwrap_or_default()),
        ActorKind::Operator => name.into(),
        ActorKind::DeadMansSwitch => "the dead man's switch".into(),
    }
}
