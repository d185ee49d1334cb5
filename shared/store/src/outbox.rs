//! The relay's side of the outbox.

use crate::{Error, Result, Store};
use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{query_file, query_file_as, query_file_scalar, query_scalar, raw_sql};
use std::time::{Duration, Instant};

/// Too short a time for a process id to come into use again.
const WRITERS_LAST: Duration = Duration::from_secs(2);

pub struct OutboxEntry {
    pub id: i64,
    pub topic: String,
    /// A JSON array of envelopes.
    pub body: String,
}

impl Store {
    /// The entries with these ids and up to `limit` after `after`, oldest first. An id below `after` may still commit.
    pub async fn read_outbox(&self, ids: &[i64], after: i64, limit: usize) -> Result<Vec<OutboxEntry>> {
        let read = || query_file_as!(OutboxEntry, "sql/read_outbox.sql", ids, after, limit as i64);
        retry_on_conflict!(self, |db| async { Ok(read().fetch_all(db).await?) })
    }

    /// How many entries there are up to `last`, apart from those in `except`. It passes over every dead row.
    pub async fn count_outbox(&self, last: i64, except: &[i64]) -> Result<usize> {
        let count = || {
            query_scalar!(
                r#"SELECT count(*) AS "count!" FROM outbox WHERE id <= $1 AND id <> ALL ($2)"#,
                last,
                except
            )
        };
        retry_on_conflict!(self, |db| async { Ok(count().fetch_one(db).await? as usize) })
    }

    /// Deletes entries, and gives those that are events their place in the client streams.
    pub async fn retire_outbox(&self, published: &[i64]) -> Result<()> {
        retry_on_conflict!(self, |db| async {
            Ok(query_file!("sql/retire_outbox.sql", published).execute(db).await.map(drop)?)
        })
    }

    /// Under load, the outbox would grow by gigabytes between two runs of autovacuum.
    pub async fn vacuum_outbox(&self) -> Result<()> {
        const SQL: &str = "VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON) outbox";
        retry_on_conflict!(self, |db| async { Ok(raw_sql(SQL).execute(db).await.map(drop)?) })
    }
}

/// Is notified when the outbox grows. That is only a hint, which a crash or a pooler can lose.
pub struct Listener {
    connection: PgListener,
    /// The server processes of the ledger's own role, and when they were listed.
    writers: Option<(Vec<i32>, Instant)>,
}

impl Store {
    pub async fn listen_to_outbox(&self) -> Result<Listener> {
        let own = PgPoolOptions::new().max_connections(1).acquire_timeout(Duration::from_secs(2));
        let mut listener =
            PgListener::connect_with(&own.connect_lazy_with((*self.pool.connect_options()).clone())).await?;
        // It would not listen again, since it does not know the channel.
        listener.eager_reconnect(false);
        raw_sql(include_str!("../sql/listen_to_outbox.sql")).execute(&mut listener).await?;
        Ok(Listener { connection: listener, writers: None })
    }
}

impl Listener {
    /// Waits for a new entry. `None` if it must be read from the table. After an error, listen afresh.
    pub async fn next(&mut self) -> Result<Option<OutboxEntry>> {
        let closed = || Error::Connection("the connection was closed".into());
        let notification = self.connection.try_recv().await?.ok_or_else(closed)?;
        let Some(entry) = OutboxEntry::from_notice(notification.payload()) else { return Ok(None) };
        Ok(self.is_writer(notification.process_id()).await?.then_some(entry))
    }

    /// Whoever can read the database knows the channel, and must not be able to publish through it (invariant 8).
    async fn is_writer(&mut self, process: u32) -> Result<bool> {
        if self.writers.as_ref().is_none_or(|(_, at)| at.elapsed() > WRITERS_LAST) {
            let list = query_file_scalar!("sql/list_own_processes.sql");
            self.writers = Some((list.fetch_all(&mut self.connection).await?, Instant::now()));
        }
        Ok(self.writers.iter().any(|(writers, _)| writers.contains(&process.cast_signed())))
    }
}

impl OutboxEntry {
    /// Reads what the SQL function `outbox_notice` wrote.
    fn from_notice(notice: &str) -> Option<Self> {
        let (id, rest) = notice.split_once(' ')?;
        let (topic, body) = rest.split_once(' ')?;
        Some(Self { id: id.parse().ok()?, topic: topic.into(), body: body.into() })
    }
}
