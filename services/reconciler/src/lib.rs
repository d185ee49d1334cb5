//! Records what venues say, and pursues every intent that has no verdict yet.

mod recorder;
mod recovery;
mod retention;
mod telemetry;

use bus::Bus;
use runtime::{Backoff, Shutdown};
use std::time::Duration;
use store::Store;

const SWEEP_POLL: Duration = Duration::from_millis(100);

pub async fn run(store: Store, bus: Bus, shutdown: Shutdown) -> anyhow::Result<()> {
    runtime::telemetry::mark_running("reconciler");
    tokio::join!(
        recorder::run(&store, &bus, &shutdown),
        shutdown.run_until_cancelled(sweep(&store)),
        shutdown.run_until_cancelled(recovery::run(&store)),
        shutdown.run_until_cancelled(recovery::warn_of_asynchronous_standby(&store)),
        shutdown.run_until_cancelled(retention::run(&store)),
    );
    Ok(())
}

/// Expires, announces again, times out and queries. It reads only Postgres, so it finds every
/// unsettled intent whatever Kafka has lost (invariant 8).
async fn sweep(store: &Store) {
    let mut connection = store.connection();
    let mut backoff = Backoff::new("sweep");
    loop {
        match connection.sweep().await {
            Ok(Some(outcome)) => telemetry::trace_doubts(&outcome),
            Ok(None) => {
                backoff.succeeded();
                tokio::time::sleep(SWEEP_POLL).await;
            }
            Err(error) => backoff.failed(&error).await,
        }
    }
}
