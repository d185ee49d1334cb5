//! The client API. A receipt follows the commit that holds the intent, its hold and its outbox entry,
//! and needs neither Kafka nor the venue.

mod admission;
mod api;
mod backlogs;
mod counters;
mod load_shedder;
mod openapi;
mod quota;
mod streams;
mod waiters;

pub use openapi::openapi;

use bus::Bus;
use domain::{AccountId, Change};
use protocol::topics::Topic;
use runtime::{Backoff, Shutdown, http};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use store::{Connections, Store};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

/// One connection for batches records intents, and the other reads new events.
pub const CONNECTIONS: Connections = Connections { for_batches: 2, for_reads: 2 };
/// How soon a revoked key stops working.
const CATALOG_POLL: Duration = Duration::from_millis(500);
/// So that one customer cannot take all of a replica's streams.
const MAX_STREAMS_PER_ACCOUNT: usize = 20;

struct Intake {
    store: Store,
    load_shedder: load_shedder::LoadShedder,
    backlogs: backlogs::Backlogs,
    queue: admission::Queue,
    waiters: waiters::Waiters,
    streams: streams::Hub,
    /// The streams of each account that has keys of its own.
    account_streams: quota::Quota<AccountId>,
    exports: api::Exports,
    /// Notified when a key may have been revoked.
    catalog_changed: tokio::sync::watch::Sender<()>,
    has_database: AtomicBool,
    can_commit: AtomicBool,
    looked_for_keys_at: tokio::sync::Mutex<Instant>,
    shutdown: Shutdown,
}

pub async fn run(store: Store, bus: Bus, listener: TcpListener, shutdown: Shutdown) -> anyhow::Result<()> {
    store.cache_api_keys();
    let intake = Arc::new(Intake {
        store,
        load_shedder: load_shedder::LoadShedder::default(),
        backlogs: backlogs::Backlogs::default(),
        queue: admission::Queue::default(),
        waiters: waiters::Waiters::default(),
        streams: streams::Hub::new(),
        account_streams: quota::Quota::new(MAX_STREAMS_PER_ACCOUNT),
        exports: api::Exports::default(),
        catalog_changed: Default::default(),
        has_database: AtomicBool::new(true),
        can_commit: AtomicBool::new(true),
        looked_for_keys_at: Instant::now().into(),
        shutdown: shutdown.clone(),
    });
    // These outlive the shutdown signal, for the requests that are still being answered.
    let mut tasks = JoinSet::new();
    tasks.spawn(admission::run(intake.clone()));
    tasks.spawn(streams::follow_events(intake.clone()));
    tasks.spawn(consume_events(intake.clone(), bus));
    tasks.spawn(follow_catalog(intake.clone()));
    tasks.spawn(backlogs::follow(intake.clone()));
    tasks.spawn(check_readiness(intake.clone()));

    runtime::telemetry::mark_running("intake");
    let probed = intake.clone();
    let health = http::health(move || std::future::ready(probed.can_commit.load(Ordering::Relaxed)));
    let router = api::with_cors(http::with_fallbacks(api::routes(intake.clone()).merge(health)), intake);
    tokio::select! {
        () = http::serve(listener, router, shutdown) => Ok(()),
        Some(ended) = tasks.join_next() => Ok(ended?),
    }
}

/// The `events` topic only wakes things up. Whoever waits also reads Postgres now and then.
async fn consume_events(intake: Arc<Intake>, bus: Bus) {
    let mut events = bus.listener::<Change>(Topic::Events, intake.store.clone());
    loop {
        let changes = events.next_batch(1_000).await;
        intake.load_shedder.note_answers(changes.iter().map(|change| change.message.reference));
        intake.queue.note_answers();
        intake.waiters.wake(changes.into_iter().map(|change| change.message));
        intake.streams.expect_events();
    }
}

async fn follow_catalog(intake: Arc<Intake>) {
    let (mut backoff, mut counted) = (Backoff::new("read the catalog"), HashSet::new());
    let mut version = intake.store.catalog_version();
    loop {
        let refreshed = intake.store.refresh_catalog().await;
        if std::mem::replace(&mut version, intake.store.catalog_version()) != version {
            intake.catalog_changed.send_replace(());
        }
        intake.has_database.store(refreshed.is_ok(), Ordering::Relaxed);
        match refreshed {
            Ok(now) => {
                backoff.succeeded();
                now.catalog
                    .tenants()
                    .filter(|it| counted.insert(it.name.clone()))
                    .for_each(counters::start_at_zero);
                tokio::time::sleep(CATALOG_POLL).await;
            }
            Err(error) => backoff.failed(&error).await,
        }
    }
}

/// The probe on the client API's port needs no key, so it only reads what this has found.
async fn check_readiness(intake: Arc<Intake>) {
    loop {
        intake.can_commit.store(intake.store.can_commit().await, Ordering::Relaxed);
        tokio::time::sleep(CATALOG_POLL).await;
    }
}

/// No lock here is held across anything that can panic.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
