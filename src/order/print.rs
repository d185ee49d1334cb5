//! Output for people, or JSON. Every line for people passes through [`plain`].

use super::entries::trail;
use crate::operator::remote::{or_blank, paged};
use anyhow::Result;
use client::{Balance, Fill, History, Intent, Kind, Listing, Market, Position, Step};
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{Write, stdout};

pub struct Printer {
    pub json: bool,
}

impl Printer {
    pub fn show(&self, json: &impl Serialize, for_people: impl FnOnce() -> Vec<String>) -> Result<()> {
        if self.json {
            return Ok(writeln!(stdout(), "{}", serde_json::to_string(json)?)?);
        }
        self.lines(for_people())
    }

    pub fn lines(&self, lines: impl IntoIterator<Item = String>) -> Result<()> {
        Ok(lines.into_iter().try_for_each(|line| writeln!(stdout(), "{}", plain(&line)))?)
    }

    pub fn history(&self, history: &History) -> Result<()> {
        let row = |step: &Step| {
            let at = format!("{:.23}", step.at.to_string());
            [
                at,
                step.state.to_string(),
                step.claim_epoch.to_string(),
                step.basis.to_string(),
                fill(&step.fill),
            ]
        };
        let heads = ["TIME (UTC)", "STATE", "EPOCH", "EVIDENCE", "FILL"];
        self.show(history, || {
            [table(heads, history.steps.iter().map(row)), vec![String::new()], trail(history)].concat()
        })
    }

    pub fn listing(&self, listing: &Listing) -> Result<()> {
        let row = |intent: &Intent| {
            let filled =
                intent.venue_acknowledgment.as_ref().and_then(|record| record.filled_quantity.as_ref());
            let filled = filled.map(ToString::to_string).unwrap_or_default();
            let (price, average) =
                (or_blank(intent.price.as_ref()), or_blank(intent.average_fill_price.as_ref()));
            [name(intent), intent.state.to_string(), price, filled, average, describe(intent)]
        };
        self.show(listing, || {
            let heads = ["INTENT ID", "STATE", "PRICE", "FILLED", "AVERAGE", "REQUEST"];
            paged(table(heads, listing.intents.iter().map(row)), &listing.next_cursor)
        })
    }

    pub fn event(&self, intent: &Intent, cursor: Option<&str>) -> Result<()> {
        let mut json = json!(intent);
        json["event_cursor"] = cursor.into();
        self.show(&json, || {
            let fill = intent.fill.as_ref().map_or("", |_| ", filled ").to_owned() + &fill(&intent.fill);
            vec![format!("{}  {:<24}  {}{fill}", name(intent), intent.state.to_string(), describe(intent))]
        })
    }

    pub fn balances(&self, balances: &BTreeMap<String, Balance>) -> Result<()> {
        let rows = balances.iter().map(|(asset, Balance { total, held, available })| {
            [asset.clone(), total.to_string(), held.to_string(), available.to_string()]
        });
        self.show(&json!({"balances": balances}), || table(["ASSET", "TOTAL", "HELD", "AVAILABLE"], rows))
    }

    pub fn positions(&self, positions: &BTreeMap<String, Position>) -> Result<()> {
        let rows = positions.iter().map(|(market, it)| [market.clone(), it.net_quantity.to_string()]);
        self.show(&json!({"positions": positions}), || table(["MARKET", "NET QUANTITY"], rows))
    }

    pub fn markets(&self, markets: &[Market]) -> Result<()> {
        let row = |Market { name, status, contract, tick, lot, limits, .. }: &Market| {
            let limits = json!(limits);
            let stated = limits.as_object().into_iter().flatten();
            let stated = stated.filter_map(|(name, limit)| Some(format!("{name} {}", limit.as_str()?)));
            [
                name.clone(),
                status.to_string(),
                contract.base.clone(),
                contract.quote.clone(),
                contract.settlement.to_string(),
                contract.multiplier.to_string(),
                tick.to_string(),
                lot.to_string(),
                Vec::from_iter(stated).join(", "),
            ]
        };
        let heads =
            ["MARKET", "STATUS", "BASE", "QUOTE", "SETTLEMENT", "MULTIPLIER", "TICK", "LOT", "LIMITS"];
        self.show(&json!({"markets": markets}), || table(heads, markets.iter().map(row)))
    }
}

/// Escapes whatever could move the cursor, or hide or reorder text: venues and other clients write some of it.
pub fn plain(text: &str) -> String {
    let escape = |c: char| if "\"'\\".contains(c) { c.to_string() } else { c.escape_debug().to_string() };
    text.chars().map(escape).collect()
}

/// What an intent asks for, in a few words.
pub fn describe(intent: &Intent) -> String {
    let Some(payload) = &intent.payload else {
        let (Some(side), Some(instrument)) = (intent.side, &intent.instrument) else {
            return "(the ledger has no request)".into();
        };
        return format!(
            "{side} {instrument}, account {} (the ledger has no request)",
            or_blank(intent.account.as_ref())
        );
    };
    let payload: Value = serde_json::from_str(payload.get()).unwrap_or_default();
    let (verb, parts): (_, &[_]) = match intent.kind {
        Kind::Place => (
            "",
            &[
                ("", "side"),
                (" ", "quantity"),
                (" ", "instrument"),
                (" at ", "price"),
                (", ", "order_type"),
                (" ", "time_in_force"),
                (", account ", "account"),
            ],
        ),
        Kind::Cancel => ("cancel", &[(" ", "target"), (" ref ", "target_ref")]),
        Kind::Amend => (
            "amend",
            &[(" ", "target"), (" ref ", "target_ref"), (", quantity ", "quantity"), (", price ", "price")],
        ),
        Kind::CancelAll => {
            ("cancel all", &[(" in ", "instrument"), (", account ", "account"), (", tag ", "tag")])
        }
    };
    let mut text = verb.to_owned();
    for (before, field) in parts {
        if let Some(value) = payload[field].as_str() {
            text.extend([*before, value]);
        }
    }
    if intent.kind == Kind::Place {
        // Any further term of an order is shown under its own name, so a new one needs no code here.
        let is_shown = |name: &str| {
            ["kind", "not_after", "replaces"].contains(&name) || parts.iter().any(|(_, it)| *it == name)
        };
        for (name, value) in payload.as_object().into_iter().flatten().filter(|(name, _)| !is_shown(name)) {
            let name = name.replace('_', "-");
            match value {
                Value::Bool(false) => {}
                Value::Bool(true) => text += &format!(", {name}"),
                Value::String(value) => text += &format!(", {name} {value}"),
                other => text += &format!(", {name} {other}"),
            }
        }
    }
    text
}

fn name(intent: &Intent) -> String {
    intent.intent_id.clone().unwrap_or_else(|| format!("ref {}", intent.reference))
}

fn fill(fill: &Option<Fill>) -> String {
    fill.as_ref().map(|fill| format!("{} at {}", fill.quantity, fill.price)).unwrap_or_default()
}

pub fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = [heads.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:<width$}  ")).collect();
        cells.trim_end().into()
    };
    rows.iter().map(line).collect()
}
