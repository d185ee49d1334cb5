//! `recover`: tells the ledger that its database has lost history (invariant 12).

use crate::database::Database;
use anyhow::{Result, ensure};
use domain::DbState;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Recover {
    #[command(flatten)]
    database: Database,
    /// What happened, for the incident
    #[arg(long, default_value = "an operator ran `intent-ledger recover`", value_name = "TEXT")]
    reason: String,
    /// Return at once. The services recover when they next run
    #[arg(long)]
    no_wait: bool,
    /// How long to wait for the recovery to finish
    #[arg(long, default_value = "2min", value_parser = humantime::parse_duration, value_name = "DURATION")]
    timeout: Duration,
}

impl Recover {
    pub async fn run(self) -> Result<()> {
        let store = self.database.connect().await?;
        store.declare_history_lost(&self.reason).await?;
        println!(
            "History is marked as lost, and the ledger has stopped taking and sending orders. Next:\n  \
             1. Every unsettled intent becomes UNKNOWN, and an incident opens.\n  \
             2. Each venue voids the commands still under way.\n  \
             3. Each venue's feed is replayed, and its markets resume."
        );
        if self.no_wait {
            return Ok(());
        }
        let started = Instant::now();
        loop {
            let awaited = match store.refresh_catalog().await {
                Ok(db_state) => still_awaited(&db_state),
                Err(error) => Some(format!("the database ({error})")),
            };
            let Some(awaited) = awaited else { break };
            ensure!(
                started.elapsed() < self.timeout,
                "the recovery still waits for {awaited}. It goes on by itself: do not run this again"
            );
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        println!("Recovered. See the incidents for orders that only a venue remembered.");
        Ok(())
    }
}

fn still_awaited(db_state: &DbState) -> Option<String> {
    if !db_state.intact {
        return Some("a reconciler".into());
    }
    let catalog = &db_state.catalog;
    let unsynced =
        catalog.active_venues().find(|venue| catalog.is_in_use(venue) && !venue.is_in_sync(db_state));
    unsynced.map(|venue| format!("the feed of the venue `{}`", venue.name))
}
