//! Moves the outbox to Kafka. Replicas take turns, so that entries keep their order (invariant 9).

mod cursor;
mod notices;
mod published;
mod topics;

use bus::Bus;
use cursor::Cursor;
use notices::Notices;
use protocol::topics::Topic;
use published::Published;
use runtime::{Backoff, Chore, Shutdown};
use std::time::Duration;
use store::{Connections, Lease, Store};
use tokio::time::{Instant, sleep, timeout, timeout_at};
use topics::{Producers, Topics};

/// It has one more, on which it listens.
pub const CONNECTIONS: Connections = Connections { for_batches: 2, for_reads: 1 };
const ENTRIES_AT_ONCE: usize = 64;
/// A notification can be lost, so the outbox is read at least this often.
const POLL: Duration = Duration::from_millis(250);
const TOPIC_CHECK: Duration = Duration::from_secs(2);

pub async fn run(store: Store, bus: Bus, shutdown: Shutdown) -> anyhow::Result<()> {
    runtime::telemetry::mark_running("relay");
    let (leases, producers) = (store.leases(), Producers::new(&bus, &store));
    let take_turns = async {
        let mut backoff = Backoff::new("relay the outbox");
        while let Some(lease) = shutdown.run_until_cancelled(leases.acquire("relay")).await {
            // Postgres may be another one by the next turn, where the same ids mean other entries.
            let (notices, published) = (Notices::default(), Published::default());
            let outcome = tokio::select! {
                () = shutdown.cancelled() => Ok(()),
                () = lease.lost() => Ok(()),
                failure = relay(&store, &producers, &published, &notices, &lease) => failure,
                failure = published.keep_retiring(&store) => failure,
                never = notices.keep_listening(&store) => never,
                never = keep_topics(&store, &bus) => never,
            };
            match outcome {
                // Failing here only makes the next relay repeat some entries.
                Ok(()) => _ = timeout(Duration::from_secs(2), published.retire(&store)).await,
                Err(error) => backoff.failed(&error).await,
            }
        }
    };
    leases.keep_during(take_turns).await;
    Ok(())
}

/// Relays until the lease is lost or PostgreSQL fails.
async fn relay(
    store: &Store,
    producers: &Producers,
    published: &Published,
    notices: &Notices,
    lease: &Lease<'_>,
) -> store::Result<()> {
    let (mut cursor, mut topics) = (Cursor::default(), Topics::new(producers, published));
    let mut check = Chore::resting_at_least(Duration::from_secs(1));
    let mut read_at = Instant::now();
    while lease.is_held() {
        // The cursor gives up on a gap in the end, and a restore can bring back ids that it has passed.
        if check.is_due() {
            let known =
                Vec::from_iter(published.ids().into_iter().chain(topics.in_delivery()).chain(cursor.gaps()));
            if check.run(store.count_outbox(cursor.last(), &known)).await? > topics.waiting() {
                topics.forget_waiting();
                (cursor, read_at) = (Cursor::default(), Instant::now());
            }
        }
        let (retiring, fetched) = (published.ids(), topics.next_waiting(ENTRIES_AT_ONCE));
        let notified = notices.take().filter(|_| fetched.is_empty() && Instant::now() < read_at);
        let mut entries = match notified.and_then(|entries| cursor.next_among(entries)) {
            Some(entries) => {
                cursor.advance(entries.iter().map(|entry| entry.id));
                entries
            }
            None => {
                let ids = Vec::from_iter(cursor.gaps().chain(fetched.iter().copied()));
                let entries = store.read_outbox(&ids, cursor.last(), ENTRIES_AT_ONCE).await?;
                let is_drained = cursor.advance(entries.iter().map(|entry| entry.id)) < ENTRIES_AT_ONCE;
                read_at = Instant::now() + if is_drained { POLL } else { Duration::ZERO };
                entries
            }
        };
        entries.retain(|entry| !retiring.contains(&entry.id));
        topics.publish(entries, &fetched).await;
        if Instant::now() < read_at && topics.next_waiting(1).is_empty() {
            tokio::select! {
                _ = timeout_at(read_at, notices.arrive()) => {}
                () = topics.delivery_ends() => {}
            }
        }
    }
    Ok(())
}

/// Wiping Kafka costs only time (invariant 8).
async fn keep_topics<T>(store: &Store, bus: &Bus) -> T {
    loop {
        runtime::retry("create missing topics", || async {
            let catalog = store.refresh_venues().await?.catalog;
            let topics = Topic::all(catalog.active_venues().map(|venue| venue.name.as_str()));
            anyhow::Ok(bus.ensure_topics(&topics).await?)
        })
        .await;
        sleep(TOPIC_CHECK).await;
    }
}
