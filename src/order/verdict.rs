//! How an intent's outcome is shown, and the exit code that goes with it.

use super::print::{Printer, describe};
use anyhow::Result;
use client::{Acknowledgment, Doubt, Intent, Outcome, State};
use serde_json::json;
use std::process::ExitCode;

const CONFIRMED: u8 = 0;
const FAILED: u8 = 1;
const REJECTED: u8 = 3;
pub const NO_VERDICT: u8 = 4;

const WHAT_NEXT: &str =
    "It may still take effect. Keep this id: repeat under --id, or use `order get` or `order abandon`.";

impl Printer {
    pub fn id(&self, id: &str) -> Result<()> {
        let line = field("Intent id", id);
        if self.json {
            eprintln!("{}", super::plain(&line));
            return Ok(());
        }
        self.lines([line])
    }

    pub fn outcome(&self, id: &str, outcome: &Outcome, replayed: bool) -> Result<ExitCode> {
        let (name, code) = match outcome {
            Outcome::Rejected(_) => ("rejected", REJECTED),
            Outcome::PastRetention(state) if state.is_negative() => ("rejected", REJECTED),
            Outcome::Confirmed(_) | Outcome::PastRetention(_) => ("confirmed", CONFIRMED),
            Outcome::NoVerdict(_) => ("no_verdict", NO_VERDICT),
            Outcome::BadRequest(_) => ("bad_request", FAILED),
        };
        let mut json = match outcome {
            Outcome::PastRetention(state) => json!({"intent_id": id, "state": state}),
            Outcome::NoVerdict(Doubt::Unanswered(error)) | Outcome::BadRequest(error) => {
                json!({"intent_id": id, "error": error.to_string(), "problem": error.problem()})
            }
            _ => json!(outcome.intent()),
        };
        json["outcome"] = name.into();
        json["replayed"] = replayed.into();
        self.show(&json, || match outcome {
            Outcome::Confirmed(intent) | Outcome::Rejected(intent) => details(intent, replayed),
            Outcome::NoVerdict(Doubt::Recorded(intent)) => {
                [details(intent, replayed), vec![field("No verdict", WHAT_NEXT)]].concat()
            }
            Outcome::NoVerdict(Doubt::Unanswered(error)) => {
                vec![field("No verdict", error), field("", WHAT_NEXT)]
            }
            Outcome::PastRetention(state) => {
                vec![field("Status", format!("{state}; its details are past retention"))]
            }
            Outcome::BadRequest(error) => {
                let at_fault = error.problem().and_then(|problem| problem.fields.as_ref());
                let at_fault = at_fault.map(|names| field("Fields", names.join(", ")));
                [field("Not recorded", error)].into_iter().chain(at_fault).collect()
            }
        })?;
        Ok(code.into())
    }
}

fn details(intent: &Intent, replayed: bool) -> Vec<String> {
    let replay = if replayed { " (a replay: nothing new was recorded)" } else { "" };
    let attested = if intent.attested { ", attested by operators" } else { "" };
    let acknowledgment = match &intent.venue_acknowledgment {
        Some(acknowledgment) => figures(acknowledgment),
        None if intent.state.is_unsettled() => "none yet".into(),
        None if intent.state == State::RejectedPreDispatch => "none: it was never sent".into(),
        None => "none".into(),
    };
    let mut lines = vec![
        field("Request", describe(intent)),
        field("Ref", intent.reference),
        field("Intake receipt", format!("{:.23} UTC{replay}", intent.intake_receipt.received_at.to_string())),
        field("Venue acknowledgment", acknowledgment),
        field("Status", format!("{} ({}){attested}", intent.status_text, intent.state)),
    ];
    lines.extend(
        intent.reason.iter().map(|reason| field("Reason", format!("{}: {}", reason.code, reason.message))),
    );
    lines
}

fn figures(record: &Acknowledgment) -> String {
    let record = record.target.as_deref().unwrap_or(record);
    let mut parts = Vec::from_iter(record.venue_order_id.iter().map(|id| format!("order {id}")));
    parts.push(format!("version {}", record.version));
    parts.extend(record.price.iter().map(|price| format!("price {price}")));
    if let (Some(filled), Some(quantity)) = (&record.filled_quantity, &record.quantity) {
        parts.push(format!("filled {filled} of {quantity}"));
    }
    parts
        .extend(record.filled_notional.iter().filter(|sum| !sum.is_zero()).map(|sum| format!("worth {sum}")));
    parts.extend(record.fees.iter().flatten().map(|(asset, fee)| format!("fee {fee} {asset}")));
    parts.join(", ")
}

fn field(name: &str, value: impl std::fmt::Display) -> String {
    format!("{name:<22}{value}")
}
