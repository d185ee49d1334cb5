//! Two replicas of every service on real Kafka and PostgreSQL, under load from clients that retry, while
//! faults fall one after another. Afterwards, what clients were told is compared with what the venues have.

mod checker;
mod clients;
mod entries;
mod faults;
mod fix;
mod isolation;
mod kafka;
mod stage;

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::StdRng;
use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

#[derive(clap::Parser)]
#[command(name = "scripts/chaos")]
pub struct Options {
    /// How long faults go on. Every kind fires once, however short this is
    #[arg(long, default_value_t = 2, value_name = "N")]
    pub minutes: u16,
    /// Picks the orders and the faults. Their timing still differs from run to run
    #[arg(long, default_value_t = 1, value_name = "S")]
    pub seed: u64,
    /// Intents offered each second
    #[arg(long, default_value_t = 700, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub rate: u32,
    /// Trade over FIX, with its own faults and restores of the database
    #[arg(long)]
    pub fix: bool,
    #[arg(long, env = "CHAOS_BINARY", hide = true)]
    pub binary: PathBuf,
    #[arg(long, env = "TEST_KAFKA", hide = true)]
    pub kafka: String,
}

#[derive(Default)]
pub struct Report {
    /// Orders by their state at the end.
    pub orders: BTreeMap<String, u64>,
    pub other_intents: u64,
    pub faults: BTreeMap<String, u32>,
    pub violations: Vec<String>,
}

pub async fn run(options: &Options) -> Result<Report> {
    let stage = stage::Stage::set(options).await?;
    let (is_over, until) =
        (AtomicBool::new(false), Instant::now() + Duration::from_mins(options.minutes.into()));
    let faults = async {
        let fired = faults::fire_until(&stage, until, &mut StdRng::seed_from_u64(options.seed)).await;
        is_over.store(true, Ordering::Relaxed);
        fired
    };
    let report = async {
        let (faults, told) = tokio::try_join!(faults, clients::trade(&stage, options, &is_over))?;
        anyhow::Ok(Report { faults, ..checker::check(&stage, told).await? })
    };
    let report = report.await;
    stage.strike(report.as_ref().is_ok_and(|report| report.violations.is_empty())).await?;
    report
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            f,
            "{} orders, and {} cancels and amends",
            self.orders.values().sum::<u64>(),
            self.other_intents
        )?;
        self.orders.iter().try_for_each(|(state, count)| writeln!(f, "{count:>10}  {state}"))?;
        writeln!(f, "{} faults", self.faults.values().sum::<u32>())?;
        self.faults.iter().try_for_each(|(kind, count)| writeln!(f, "{count:>10}  {kind}"))?;
        write!(f, "{} violations", self.violations.len())?;
        self.violations.iter().take(20).try_for_each(|violation| write!(f, "\n  {violation}"))
    }
}
