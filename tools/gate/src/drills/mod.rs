//! A drill for each control. It notes what it sees as it goes, and its first error is the No-Go.

mod dispatch;
mod doubt;
mod identity;
mod oversight;
mod verdicts;

use crate::api::{Seen, shown};
use crate::report::Note;
use crate::scratch::{Scratch, Submitted};
use anyhow::{Result, bail};
use domain::State;
use protocol::client::Intent;
use setup::TenantSetup;

pub struct Drill<'a> {
    scratch: &'a Scratch,
    tenant: Option<&'a TenantSetup>,
    pub notes: Vec<Note>,
}

/// On Go, returns the evidence in one line.
pub async fn perform(number: u8, drill: &mut Drill<'_>) -> Result<String> {
    match number {
        1 => drill.identity_is_scoped_and_durable().await,
        2 => drill.changed_payload_conflicts().await,
        3 => drill.crash_between_steps().await,
        4 => drill.duplicate_deliveries().await,
        5 => drill.two_gateways_one_order().await,
        6 => drill.receipt_then_acknowledgment().await,
        7 => drill.terminal_failures().await,
        8 => drill.lost_answer().await,
        9 => drill.late_command().await,
        10 => drill.stale_amend().await,
        11 => drill.same_order_again().await,
        12 => drill.planted_ids().await,
        13 => drill.signals_rise().await,
        _ => bail!("There is no control {number}."),
    }
}

impl<'a> Drill<'a> {
    pub fn new(scratch: &'a Scratch, tenant: Option<&'a TenantSetup>) -> Self {
        Self { scratch, tenant, notes: Vec::new() }
    }

    fn note(&mut self, text: impl Into<String>) {
        self.notes.push(Note { text: text.into(), exhibit: None });
    }

    fn quote(&mut self, text: impl Into<String>, exhibit: &str) {
        self.notes.push(Note { text: text.into(), exhibit: Some(shown(exhibit)) });
    }

    fn saw<T>(&mut self, text: impl Into<String>, seen: &Seen<T>) {
        self.notes.push(Note { text: text.into(), exhibit: Some(seen.exchange.to_string()) });
    }

    async fn live_order(&self) -> Result<(Submitted, Seen<Intent>)> {
        self.scratch.client.settles(self.scratch.order(), State::VenueConfirmedLive).await
    }
}

fn venue_order_id(intent: &Intent) -> Option<&String> {
    intent.venue_acknowledgment.as_ref()?.venue_order_id.as_ref()
}
