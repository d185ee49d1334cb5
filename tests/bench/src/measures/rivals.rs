//! The ledger and Restate side by side. One must be at rest while the other is timed.

use super::CLIENTS;
use crate::bench::{Bench, Trial};
use crate::load::{Pace, Window, drive};
use crate::report::Row;
use crate::systems::{Ledger, Restate, Setup, System};
use anyhow::Result;
use std::time::Duration;

pub struct Rivals<'a> {
    pub bench: &'a Bench,
    pub ledger: Ledger,
    pub restate: Option<Restate>,
}

impl<'a> Rivals<'a> {
    pub async fn start(bench: &'a Bench) -> Result<Self> {
        let ledger = Ledger::start(bench, Setup::default()).await?;
        let mut restate = None;
        if bench.options.needs_restate() {
            let restate = restate.insert(Restate::start(&bench.options).await?);
            let warm_up = Window::after(Duration::ZERO, bench.options.window().min(Duration::from_secs(3)));
            drive(Pace::Clients(CLIENTS[0]), warm_up, async || restate.place().await).await?;
        }
        Ok(Self { bench, ledger, restate })
    }

    pub async fn with_new_ledger(self) -> Result<Self> {
        drop(self.ledger);
        Ok(Self { ledger: Ledger::start(self.bench, Setup::default()).await?, ..self })
    }

    pub async fn ours(&self, trial: Trial<'_>, job: impl AsyncFn() -> Result<u64>) -> Result<Row> {
        let resting = self.restate.as_ref().map(System::processes);
        self.bench.time_job(&self.ledger, Trial { resting: resting.as_ref(), ..trial }, job).await
    }

    pub async fn theirs(&self, trial: Trial<'_>) -> Result<Option<Row>> {
        let Some(restate) = &self.restate else { return Ok(None) };
        self.bench.time(restate, Trial { resting: Some(&self.ledger.processes()), ..trial }).await.map(Some)
    }

    pub async fn both(&self, trial: Trial<'_>) -> Result<(Row, Option<Row>)> {
        let theirs = self.theirs(trial).await?;
        Ok((self.ours(trial, async || self.ledger.place().await).await?, theirs))
    }
}
