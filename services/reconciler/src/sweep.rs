//! Expires, repeats messages, times out and queries. It reads only Postgres, so it finds every unsettled intent
//! whatever Kafka has lost (invariant 8).

use crate::telemetry;
use domain::Timestamp;
use runtime::{Backoff, Chore};
use std::time::Duration;
use store::Store;

const POLL: Duration = Duration::from_millis(100);
/// How far back each look goes, for a timer that had run out by the time it was committed.
const LOOK_BACK: Duration = Duration::from_secs(2);

/// While a snapshot is held, as by `pg_dump`, every timer that has been taken stays in the index. So the sweep looks
/// on from where it was, and only now and then from the beginning.
pub async fn run(store: &Store) {
    let mut backoff = Backoff::new("sweep");
    let (mut since, mut full_look) = (Timestamp::UNIX_EPOCH, Chore::resting_at_least(LOOK_BACK));
    loop {
        match sweep_some(store, &mut since, &mut full_look).await {
            Ok(true) => {}
            Ok(false) => {
                backoff.succeeded();
                tokio::time::sleep(POLL).await;
            }
            Err(error) => {
                since = Timestamp::UNIX_EPOCH;
                backoff.failed(&error).await;
            }
        }
    }
}

/// False if nothing was due.
async fn sweep_some(store: &Store, since: &mut Timestamp, full_look: &mut Chore) -> store::Result<bool> {
    let (next, now) = if full_look.is_due() {
        full_look.run(store.next_timer(Timestamp::UNIX_EPOCH)).await?
    } else {
        store.next_timer(*since).await?
    };
    let due_since = next.filter(|at| *at <= now);
    *since = due_since.unwrap_or(now).min(now - LOOK_BACK);
    let Some(due_since) = due_since else { return Ok(false) };
    Ok(store.sweep(due_since).await?.inspect(telemetry::trace_doubts).is_some())
}
