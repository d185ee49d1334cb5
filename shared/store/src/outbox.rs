//! The relay's side of the outbox.

use crate::{DbConnection, Result, Store};
use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{query_file, query_file_as, raw_sql};
use std::time::Duration;

pub struct OutboxEntry {
    pub id: i64,
    pub topic: String,
    /// A JSON array of envelopes.
    pub body: String,
}

impl DbConnection {
    /// The oldest entries but those in `published`. There is no cursor: a smaller id may commit later.
    pub async fn read_outbox(&mut self, published: &[i64], limit: usize) -> Result<Vec<OutboxEntry>> {
        retry_on_conflict!(self, |db| async {
            Ok(query_file_as!(OutboxEntry, "sql/read_outbox.sql", published, limit as i64)
                .fetch_all(db)
                .await?)
        })
    }

    /// Deletes entries that Kafka has, and gives those that are events their place in the client streams.
    pub async fn retire_outbox(&mut self, published: &[i64]) -> Result<()> {
        retry_on_conflict!(self, |db| async {
            Ok(query_file!("sql/retire_outbox.sql", published).execute(db).await.map(drop)?)
        })
    }

    /// Every read starts at the oldest row, so dead rows cannot wait for autovacuum.
    pub async fn vacuum_outbox(&mut self) -> Result<()> {
        const SQL: &str = "VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON) outbox";
        retry_on_conflict!(self, |db| async { Ok(raw_sql(SQL).execute(db).await.map(drop)?) })
    }
}

/// Is notified when the outbox grows. That is only a hint, which a crash or a pooler can lose.
pub struct Listener(PgListener);

impl Store {
    pub async fn listen_to_outbox(&self) -> Result<Listener> {
        let own = PgPoolOptions::new().max_connections(1).acquire_timeout(Duration::from_secs(2));
        let mut listener =
            PgListener::connect_with(&own.connect_lazy_with((*self.pool.connect_options()).clone())).await?;
        listener.listen("outbox").await?;
        Ok(Listener(listener))
    }
}

impl Listener {
    /// Also returns after a reconnection, when hints may have been lost.
    pub async fn hint(&mut self) -> Result<()> {
        Ok(self.0.try_recv().await.map(drop)?)
    }
}
