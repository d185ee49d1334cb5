//! All SQL and migrations. Statements are checked at compile time against the data in `.sqlx`, which
//! `scripts/prepare-sql` renews. The long ones are in `sql/`.
//!
//! A [`Store`] serves reads and rare writes from a pool. A stage's loop keeps a [`DbConnection`] of its own.
//! Every decision goes through `decide`: lock, decide in `domain`, write.

#[macro_use]
mod connection;

mod address;
mod audit;
mod catalog;
mod commit;
mod decide;
mod error;
mod identity;
mod lease;
pub mod operator;
mod outbox;
mod permit;
mod read;
mod recovery;
mod retention;
mod rows;
mod schema;
pub mod tenants;
mod topic_key;
mod venue;

pub use audit::{BookedOrder, Phase};
pub use catalog::ApiKey;
pub use connection::DbConnection;
pub use decide::Committed;
pub use error::{Error, Result};
pub use identity::IdentityRefusals;
pub use lease::Lease;
pub use outbox::{Listener, OutboxEntry};
pub use permit::SendPermit;
pub use read::{EventCursor, EventPage, EventRow, ListFilter};
pub use retention::Clock;

use commit::{commit, confirmed};
use protocol::topics::TopicKey;
use sqlx::PgPool;
use sqlx::postgres::PgPoolOptions;
use std::sync::{Arc, RwLock};
use std::time::Duration;

#[derive(Clone, clap::Args)]
#[group(id = "database")]
pub struct Settings {
    /// PostgreSQL 14 or later, as postgres://USER:PASSWORD@HOST:PORT/DATABASE?sslmode=MODE
    #[arg(long, env = "INTENT_LEDGER_DATABASE_URL", hide_env_values = true, value_name = "URL")]
    pub database_url: String,
}

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
    cache: Arc<RwLock<Arc<catalog::Cached>>>,
    topic_key: Arc<RwLock<Option<TopicKey>>>,
}

impl Store {
    /// Does not connect yet.
    pub fn new(settings: &Settings) -> Result<Self> {
        let options = address::parse(&settings.database_url)?;
        let pool = PgPoolOptions::new()
            .max_connections(8)
            .acquire_timeout(Duration::from_secs(5))
            .idle_timeout(Duration::from_secs(60))
            .after_connect(|db, _| Box::pin(connection::prepare_pooled(db)))
            .connect_lazy_with(sqlx::ConnectOptions::disable_statement_logging(
                options.application_name("intent-ledger"),
            ));
        Ok(Self { pool, cache: Arc::default(), topic_key: Arc::default() })
    }
}
