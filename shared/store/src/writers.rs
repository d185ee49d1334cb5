//! The transactions that may yet add an intent or an entry. Each takes one shared lock before it reads the catalog or
//! the time that it stamps its rows with. So a listing can wait for those that might commit a row behind its cursor, and
//! they never wait for each other.

use crate::read::{SortKey, Span};
use crate::{Error, Result, Store};
use sqlx::{PgConnection, query_file, raw_sql};
use std::time::{Duration, Instant};

/// A frozen replica's transaction is ended after 5 s.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

pub(crate) async fn join(db: &mut PgConnection) -> Result<()> {
    Ok(query_file!("sql/join_writers.sql").execute(db).await.map(drop)?)
}

/// Waits for every writer, and keeps new ones out until this transaction ends. Commit at once.
pub(crate) async fn exclude(db: &mut PgConnection) -> Result<()> {
    const SQL: &str =
        "SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_xact_lock('entry'::regclass::oid::bigint)";
    Ok(raw_sql(SQL).execute(db).await.map(drop)?)
}

impl Store {
    /// Reads a page of `span` that no later commit can add a row to the middle of. If the page is short and may not
    /// be the last, it also returns how far it has read.
    pub(crate) async fn read_without_gaps<T, F: Future<Output = Result<Vec<T>>>>(
        &self,
        span: Span,
        key_of: fn(&T) -> SortKey,
        read: impl Fn(Span) -> F,
    ) -> Result<(Vec<T>, Option<SortKey>)> {
        let since = query_file!("sql/open_writers.sql").fetch_one(&self.pool).await?.since;
        let page = read(span).await?;
        match page.iter().map(key_of).max() {
            Some(newest) if newest.at >= since => {
                self.outlast_writers().await?;
                let again = read(span.through(newest)).await?;
                // Some rows no longer match, so the page may be short although more follow.
                let is_short = again.len() < page.len() && !span.is_descending;
                Ok((again, is_short.then_some(newest)))
            }
            _ => Ok((page, None)),
        }
    }

    /// Waits until those that are at work now have ended.
    pub(crate) async fn outlast_writers(&self) -> Result<()> {
        let open = || query_file!("sql/open_writers.sql").fetch_one(&self.pool);
        let (mut earlier, started) = (open().await?.ids, Instant::now());
        while !earlier.is_empty() {
            if started.elapsed() > LONGEST_WAIT {
                return Err(Error::TimedOut);
            }
            tokio::time::sleep(
                (started.elapsed() / 4).clamp(Duration::from_millis(1), Duration::from_millis(100)),
            )
            .await;
            let still_open = open().await?.ids;
            earlier.retain(|id| still_open.contains(id));
        }
        Ok(())
    }
}
