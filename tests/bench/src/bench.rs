//! How one window is timed.

use crate::load::{Pace, Window, drive_scheduled};
use crate::options::Options;
use crate::report::{Report, Row};
use crate::systems::{Kafka, System};
use crate::usage::Parts;
use anyhow::Result;
use std::cell::Cell;
use std::time::{Duration, Instant};

/// The share of a core that the system at rest may take while the other is timed.
const QUIET: f64 = 0.1;
const SETTLE_LIMIT: Duration = Duration::from_secs(30);
/// The sweep visits each order this long after its receipt, and that cost belongs in the window.
const WARM_UP: Duration = Duration::from_secs(3);
const TRIES: usize = 3;

pub struct Bench {
    pub options: Options,
    pub report: Report,
    /// One broker serves every ledger of a run, so its JVM warms up once.
    pub kafka: Kafka,
    /// How many clients gave the ledger its best `single`.
    pub best_clients: Cell<Option<usize>>,
}

/// One window of load.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub name: &'a str,
    pub pace: Pace,
    pub warm_up: Duration,
    pub length: Duration,
    /// The system that is running too, and must stay at rest.
    pub resting: Option<&'a Parts>,
}

impl Bench {
    pub async fn start(options: Options) -> Result<Self> {
        let kafka = Kafka::start(&options.repository).await?;
        let best_clients = Cell::new(options.clients.map(usize::from));
        Ok(Self { options, report: Report::default(), kafka, best_clients })
    }

    pub fn trial<'a>(&self, name: &'a str, pace: Pace) -> Trial<'a> {
        let length = self.options.window();
        Trial { name, pace, warm_up: length.min(WARM_UP), length, resting: None }
    }

    /// Times the usual job.
    pub async fn time(&self, system: &impl System, trial: Trial<'_>) -> Result<Row> {
        self.time_job(system, trial, async || system.place().await).await
    }

    /// Prints the row, once the venue is known to have seen each order once.
    pub async fn time_job(
        &self,
        system: &impl System,
        trial: Trial<'_>,
        job: impl AsyncFn() -> Result<u64>,
    ) -> Result<Row> {
        self.time_scheduled(system, trial, async |_| job().await).await
    }

    /// As [`Self::time_job`], for a job that needs to know when it was due.
    pub async fn time_scheduled(
        &self,
        system: &impl System,
        trial: Trial<'_>,
        job: impl AsyncFn(Instant) -> Result<u64>,
    ) -> Result<Row> {
        let (parts, nothing) = (system.parts(), Parts::default());
        let resting = trial.resting.unwrap_or(&nothing);
        let mut tries = 0;
        loop {
            if trial.resting.is_some() {
                settle(resting).await?;
            }
            let window = Window::after(trial.warm_up, trial.length);
            let (sample, cpu, disturbance) = tokio::try_join!(
                drive_scheduled(trial.pace, window, &job),
                parts.cpu_during(window),
                resting.cores_during(window)
            )?;
            let row = Row { sample, usage: parts.with_memory(cpu) };
            system.trader().http.hang_up();
            system.verify().await?;
            tries += 1;

            // An audit or a compaction can start at any time. Freezing its system would cost it its sessions.
            let disturbed = format!("the resting system took {:.0}% of a core", disturbance * 100.0);
            if disturbance > QUIET && tries < TRIES {
                eprintln!("Repeating {} on {}: {disturbed}", trial.name, system.name());
                continue;
            }
            self.report.print(&row, &format!("{}, {}", trial.name, trial.pace), system.name());
            if disturbance > QUIET {
                self.report.finding(trial.name, format!("UNSOUND for {}: {disturbed}", system.name()));
            }
            return Ok(row);
        }
    }
}

/// Waits, though not for ever, until the parts have finished their background work.
pub async fn settle(parts: &Parts) -> Result<()> {
    let (start, glance) = (Instant::now(), || Window::after(Duration::ZERO, Duration::from_millis(400)));
    while parts.cores_during(glance()).await? > QUIET && start.elapsed() < SETTLE_LIMIT {}
    Ok(())
}
