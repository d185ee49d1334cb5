//! What a run found, as a table, as JSON and as a page of evidence.

mod html;

use crate::Plan;
use crate::api::Mismatch;
use anyhow::{Error, Result};
use domain::Timestamp;
use protocol::gate::{Control, Verdict};
use std::fmt::Write;
use std::time::Duration;

pub struct Report {
    /// The tenant, market and venue address.
    subject: String,
    at: Timestamp,
    pub(crate) took: Duration,
    pub(crate) findings: Vec<Finding>,
    /// What could not be cleaned up.
    pub warnings: Vec<String>,
}

pub(crate) struct Finding {
    pub number: u8,
    verdict: Verdict,
    has_run: bool,
    summary: String,
    /// The call that was not as expected.
    failure: Option<String>,
    notes: Vec<Note>,
}

/// A step of a drill that went as it should.
pub(crate) struct Note {
    pub text: String,
    pub exhibit: Option<String>,
}

impl Finding {
    pub fn of(number: u8, notes: Vec<Note>, outcome: Result<String>) -> Self {
        match outcome {
            Ok(summary) => {
                Self { number, verdict: Verdict::Go, has_run: true, summary, failure: None, notes }
            }
            Err(error) => Self { notes, ..Self::failed(number, &error) },
        }
    }

    pub fn not_run(number: u8, why: &Error) -> Self {
        let failed = Self::failed(number, why);
        Self { has_run: false, summary: format!("Not run. {}", failed.summary), ..failed }
    }

    fn failed(number: u8, error: &Error) -> Self {
        let cause = |cause: &(dyn std::error::Error + 'static)| match cause.downcast_ref::<Mismatch>() {
            Some(mismatch) => format!("Expected {}.", mismatch.expected),
            None => cause.to_string(),
        };
        Self {
            number,
            verdict: Verdict::NoGo,
            has_run: true,
            summary: crate::api::shown(&Vec::from_iter(error.chain().map(cause)).join(". ")),
            failure: error.downcast_ref::<Mismatch>().map(|mismatch| mismatch.exchange.to_string()),
            notes: Vec::new(),
        }
    }

    fn control(&self) -> Control {
        let evidence = Vec::from_iter([&self.summary].into_iter().chain(&self.failure).map(String::as_str));
        Control { number: self.number, verdict: self.verdict, evidence: evidence.join("\n") }
    }
}

impl Report {
    pub(crate) fn on(plan: &Plan) -> Self {
        let order = &plan.venue.order;
        let subject = format!("{} {} at {}", order.tenant, order.instrument, plan.venue.url);
        Self {
            subject,
            at: chrono::Utc::now(),
            took: Duration::ZERO,
            findings: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub(crate) fn warn(&mut self, what: &str, outcome: Result<()>) {
        self.warnings.extend(outcome.err().map(|error| format!("{what}: {error:#}")));
    }

    pub fn controls(&self) -> Vec<Control> {
        self.findings.iter().map(Finding::control).collect()
    }

    pub fn verdict(&self) -> Verdict {
        Verdict::of(&self.controls())
    }

    pub fn is_go(&self) -> bool {
        self.verdict() == Verdict::Go
    }

    /// Whether every drill ran.
    pub fn is_complete(&self) -> bool {
        self.findings.iter().all(|finding| finding.has_run)
    }

    pub fn json(&self) -> String {
        serde_json::json!({"verdict": self.verdict(), "controls": self.controls()}).to_string()
    }

    pub fn table(&self) -> String {
        let mut table = format!("{:>2}  {:<9}Control and evidence\n", "#", "Verdict");
        for control in self.controls() {
            let _ =
                writeln!(table, "{:>2}  {:<9}{}", control.number, control.verdict.label(), control.title());
            table.extend(control.evidence.lines().map(|line| format!("{:15}{line}\n", "")));
        }
        table + &format!("\n{}: {}, in {} s.", self.verdict().label(), self.subject, self.took.as_secs())
    }
}
