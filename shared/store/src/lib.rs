//! All SQL and migrations. Statements are checked at compile time against the data in `.sqlx`, which
//! `scripts/prepare-sql` renews. The long ones are in `sql/`.
//!
//! A [`Store`] has two small pools of connections: one for batches, and one for reads and rare writes.
//! Every decision goes through `decide`: lock, decide in `domain`, write.

#[macro_use]
mod connection;

mod address;
mod audit;
mod catalog;
mod commit;
mod dead_mans_switch;
mod decide;
mod error;
mod fix;
mod identity;
mod lease;
mod locked_accounts;
pub mod operator;
mod outbox;
mod permit;
mod read;
mod recovery;
mod reference_prices;
mod retention;
mod rows;
mod schema;
mod send_queue;
pub mod tenants;
mod topic_key;
mod venue;
pub mod verify;
mod writers;

pub use audit::{BookedOrder, Phase, PositionFinding};
pub use catalog::{ApiKey, KeyDigest};
pub use decide::Committed;
pub use error::{Error, Result};
pub use fix::{FixRequest, FixSession, FixStep};
pub use identity::IdentityRefusals;
pub use lease::{Lease, Leases};
pub use outbox::{Listener, OutboxEntry};
pub use permit::SendPermit;
pub use read::{
    EntryFilter, EventCursor, EventPage, EventRow, Export, HistoryCursor, ListFilter, Period, SortKey, Span,
    StoredEntry, View,
};
pub use retention::Clock;
pub use send_queue::SendQueue;

use commit::{commit, confirmed};
use protocol::topics::TopicKey;
use sqlx::PgPool;
use sqlx::postgres::PgPoolOptions;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

#[derive(Clone, clap::Args)]
#[group(id = "database")]
pub struct Settings {
    /// PostgreSQL 14 or later, as postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE
    #[arg(long, env = "INTENT_LEDGER_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: String,
}

/// The most connections that a process opens. Neither number grows with venues, tenants or load.
#[derive(Clone, Copy)]
pub struct Connections {
    pub for_batches: u32,
    pub for_reads: u32,
}

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    batches: connection::BatchPool,
    cache: Arc<Mutex<Arc<catalog::Cached>>>,
    locked_accounts: Arc<locked_accounts::LockedAccounts>,
    funds_fell_short_at: Arc<Mutex<Option<Instant>>>,
    topic_key: Arc<RwLock<Option<TopicKey>>>,
}

impl Store {
    /// For a command. It does not connect yet.
    pub fn new(settings: &Settings) -> Result<Self> {
        Self::with_connections(settings, Connections { for_batches: 1, for_reads: 2 })
    }

    /// For a service. It does not connect yet.
    pub fn with_connections(settings: &Settings, connections: Connections) -> Result<Self> {
        // PgBouncer refuses `extra_float_digits`, and since PostgreSQL 12 the default loses no precision.
        let options = address::parse(&settings.database_url)?
            .application_name("intent-ledger")
            .extra_float_digits(None);
        let pool = PgPoolOptions::new()
            .max_connections(connections.for_reads)
            .acquire_timeout(Duration::from_secs(5))
            .idle_timeout(Duration::from_secs(10))
            .after_connect(|db, _| Box::pin(connection::prepare_pooled(db)))
            .connect_lazy_with(sqlx::ConnectOptions::disable_statement_logging(options));
        Ok(Self {
            pool,
            batches: connection::BatchPool::new(connections.for_batches),
            cache: Arc::default(),
            locked_accounts: Arc::default(),
            funds_fell_short_at: Arc::default(),
            topic_key: Arc::default(),
        })
    }
}

/// No lock here is held across anything that can panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
