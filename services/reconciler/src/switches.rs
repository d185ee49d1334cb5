//! Fires the dead man's switches that were not renewed in time.

use runtime::Backoff;
use std::time::Duration;
use store::Store;

const POLL: Duration = Duration::from_millis(100);

pub async fn run(store: &Store) {
    let mut backoff = Backoff::new("fire dead man's switches");
    let fired = metrics::counter!("ledger_dead_mans_switches_fired_total");
    fired.increment(0);
    loop {
        match store.fire_switches().await {
            // Those that were due had been renewed, or another replica has them locked.
            Ok(Some(0)) => tokio::time::sleep(POLL / 20).await,
            Ok(Some(count)) => fired.increment(count as u64),
            Ok(None) => {
                backoff.succeeded();
                tokio::time::sleep(POLL).await;
            }
            Err(error) => backoff.failed(&error).await,
        }
    }
}
