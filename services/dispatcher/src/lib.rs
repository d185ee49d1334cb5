//! Claims intents. A claim raises the epoch, and its command leaves through the outbox in the same commit.

use bus::Bus;
use protocol::topics::{Announcement, Topic};
use runtime::{Backoff, Shutdown, trace};
use store::{Connections, Store};

pub const CONNECTIONS: Connections = Connections { for_batches: 1, for_reads: 1 };
const BATCH: usize = 1_000;

pub async fn run(store: Store, bus: Bus, shutdown: Shutdown) -> anyhow::Result<()> {
    let mut consumer = bus.consumer::<Announcement>(Topic::Intents, "dispatcher", store.clone());
    runtime::telemetry::mark_running("dispatcher");
    let mut backoff = Backoff::new("claim intents");
    let (won, lost) =
        (metrics::counter!("ledger_claims_total"), metrics::counter!("ledger_claims_lost_total"));
    'consuming: while let Some(mut batch) = shutdown.run_until_cancelled(consumer.next_batch(BATCH)).await {
        let _hops = trace::consume(&Topic::Intents, &mut batch);
        let claimed = loop {
            match store.claim(&batch).await {
                Ok(claimed) => break claimed,
                Err(_) if shutdown.is_cancelled() => break 'consuming,
                Err(error) => backoff.failed(&error).await,
            }
        };
        backoff.succeeded();
        won.increment(claimed as u64);
        lost.increment((batch.len() - claimed) as u64);
        consumer.done();
    }
    consumer.close().await;
    Ok(())
}
