//! Records what venues say, and pursues every intent that has no verdict yet.

mod inbox;
mod recorder;
mod recovery;
mod retention;
mod sweep;
mod switches;
mod telemetry;

use bus::Bus;
use runtime::Shutdown;
use store::{Connections, Store};

pub const CONNECTIONS: Connections = Connections { for_batches: 2, for_reads: 1 };

pub async fn run(store: Store, bus: Bus, shutdown: Shutdown) -> anyhow::Result<()> {
    runtime::telemetry::mark_running("reconciler");
    tokio::join!(
        recorder::run(&store, &bus, &shutdown),
        shutdown.run_until_cancelled(sweep::run(&store)),
        shutdown.run_until_cancelled(switches::run(&store)),
        shutdown.run_until_cancelled(recovery::run(&store)),
        shutdown.run_until_cancelled(recovery::warn_of_asynchronous_standby(&store)),
        shutdown.run_until_cancelled(retention::run(&store)),
    );
    Ok(())
}
