//! Consumes the `reports` topic, with one commit for each batch.

use crate::reports::{self, Recorded};
use crate::telemetry::{self, Latencies};
use bus::Bus;
use protocol::topics::{Report, Topic};
use runtime::{Backoff, Shutdown, trace};
use store::Store;

/// In messages. One of them can be a page of the feed, with hundreds of records.
const BATCH: usize = 1_000;

pub async fn run(store: &Store, bus: &Bus, shutdown: &Shutdown) {
    let mut consumer = bus.consumer::<Report>(Topic::Reports, "reconciler");
    let mut session = store.session();
    let mut recorded = Recorded::default();
    let mut backoff = Backoff::new("record reports");
    let latencies = Latencies::new();
    'consuming: while let Some(mut batch) = shutdown.run_until_cancelled(consumer.next_batch(BATCH)).await {
        let _hops = trace::consume(&Topic::Reports, &mut batch);
        for part in reports::in_parts(&batch, BATCH) {
            let outcome = loop {
                match session.hear(|book| reports::read(part, book, &mut recorded)).await {
                    Ok(outcome) => break outcome,
                    Err(_) if shutdown.is_cancelled() => break 'consuming,
                    Err(error) => backoff.failed(&error).await,
                }
            };
            backoff.succeeded();
            recorded.committed();
            latencies.observe(&outcome);
            telemetry::trace_doubts(&outcome);
        }
        consumer.done();
    }
    consumer.close().await;
}
