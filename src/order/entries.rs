//! How fills, movements and an order's trail are shown.

use super::print::{Printer, describe, table};
use crate::operator::remote::{or_blank, paged};
use anyhow::Result;
use client::{
    Actor, ActorKind, BookedFill, Decimal, Fills, History, Movement, Movements, Timestamp, TrailItem,
};
use serde_json::{Map, json};
use std::collections::BTreeMap;

impl Printer {
    pub fn fills(&self, page: &Fills) -> Result<()> {
        let row = |it: &BookedFill| {
            [
                time(it.at),
                it.account.clone().unwrap_or_else(|| it.account_key.to_string()),
                it.intent_id.clone().unwrap_or_else(|| format!("ref {}", it.reference)),
                it.kind.to_string(),
                it.side.to_string(),
                it.quantity.to_string(),
                it.instrument.clone(),
                or_blank(it.price.as_ref()),
                fees(it),
            ]
        };
        let heads = ["TIME (UTC)", "ACCOUNT", "ORDER", "KIND", "SIDE", "QUANTITY", "MARKET", "PRICE", "FEES"];
        self.show(page, || paged(table(heads, page.fills.iter().map(row)), &page.next_cursor))
    }

    pub fn movements(&self, page: &Movements) -> Result<()> {
        let row = |it: &Movement| {
            let account = it.account.clone().unwrap_or_else(|| it.account_key.to_string());
            [
                time(it.at),
                account,
                it.kind.to_string(),
                it.amount.to_string(),
                it.asset.clone(),
                or_blank(it.reference),
            ]
        };
        let heads = ["TIME (UTC)", "ACCOUNT", "KIND", "AMOUNT", "ASSET", "REF"];
        self.show(page, || paged(table(heads, page.movements.iter().map(row)), &page.next_cursor))
    }

    pub fn totals(&self, totals: &BTreeMap<String, Decimal>) -> Result<()> {
        let balances =
            Map::from_iter(totals.iter().map(|(asset, total)| (asset.clone(), json!({"total": total}))));
        let rows = totals.iter().map(|(asset, total)| [asset.clone(), total.to_string()]);
        self.show(&json!({"balances": balances}), || table(["ASSET", "TOTAL"], rows))
    }
}

pub fn trail(history: &History) -> Vec<String> {
    let rows = history.trail.iter().flat_map(|item| {
        let signals =
            item.signals.iter().map(|it| [time(it.at), "signal".into(), String::new(), it.what.clone()]);
        let row = [time(item.at), item.kind.to_string(), or_blank(item.by.as_ref().map(actor)), what(item)];
        [row].into_iter().chain(signals)
    });
    table(["TIME (UTC)", "TRAIL", "BY", "WHAT"], rows)
}

fn what(item: &TrailItem) -> String {
    let mut parts = Vec::new();
    if let Some(intent) = &item.intent {
        parts.push(format!("{}: {}", describe(intent), intent.status_text));
        parts.extend(intent.reason.iter().map(|reason| reason.code.clone()));
    }
    if let Some(fill) = &item.fill {
        parts.push(format!(
            "{}{}",
            fill.quantity,
            or_blank(fill.price.as_ref().map(|price| format!(" at {price}")))
        ));
        parts.extend((!fill.fees.is_empty()).then(|| format!("fees {}", fees(fill))));
    }
    parts.extend(item.stopped_by.iter().map(|by| format!("stopped by {}", actor(by))));
    parts.extend(item.attested_by.iter().map(|by| format!("attested by {}", actor(by))));
    parts.join(", ")
}

fn actor(Actor { kind, key_id, name }: &Actor) -> String {
    match (kind, key_id, name) {
        (ActorKind::Key, Some(id), label) => {
            format!("key {id} {}", or_blank(label.as_ref())).trim_end().into()
        }
        (ActorKind::Key, None, _) => "a key".into(),
        (ActorKind::Operator, _, name) => name.clone().unwrap_or("an operator".into()),
        (ActorKind::DeadMansSwitch, ..) => "a dead man's switch".into(),
    }
}

fn fees(fill: &BookedFill) -> String {
    Vec::from_iter(fill.fees.iter().map(|(asset, fee)| format!("{fee} {asset}"))).join(", ")
}

fn time(at: Timestamp) -> String {
    format!("{:.23}", at.naive_utc().to_string())
}
