//! A connection that one loop keeps for itself, and the settings of every connection.

use crate::{Error, Result, Store, address};
use sqlx::{ConnectOptions, PgConnection, Row, raw_sql};
use std::time::{Duration, Instant};
use tokio::time::{error::Elapsed, timeout};

/// Longer than the server's own limits, so it only ends a wait on a link that has gone silent.
pub(crate) const SILENCE: Duration = Duration::from_secs(20);
const MAX_RACES: u32 = 50;
/// A plan made for a small table goes stale as the table grows, long before the next ANALYZE.
const PLAN_LIFETIME: Duration = Duration::from_secs(2);

/// A stricter `synchronous_commit` is kept. The idle limit frees the locks of a frozen replica.
const SAFE: &str = "
    SELECT current_setting('fsync') = 'on' AS fsync_is_on, set_config('synchronous_commit',
        CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false),
        current_setting('server_encoding') AS encoding;
    SET client_min_messages = warning;
    SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '5s';
    SET statement_timeout = '15s';
    SET jit = off;";

async fn make_safe(db: &mut PgConnection) -> Result<()> {
    let row = raw_sql(SAFE).fetch_all(db).await?.swap_remove(0);
    let (fsync_is_on, encoding): (bool, String) = (row.try_get("fsync_is_on")?, row.try_get("encoding")?);
    if !fsync_is_on {
        return Err(Error::FsyncOff);
    }
    // SQL_ASCII stores whatever bytes it is given. Every other encoding lacks some character that a venue may send.
    if !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) {
        return Err(Error::WrongEncoding(encoding));
    }
    Ok(())
}

pub(crate) async fn prepare_pooled(db: &mut PgConnection) -> sqlx::Result<()> {
    make_safe(db).await.map_err(|error| sqlx::Error::Configuration(error.into()))?;
    sqlx::Executor::execute(db, "SET plan_cache_mode = force_custom_plan").await.map(drop)
}

/// Connects when first used, and again after any failure.
pub struct DbConnection {
    pub(crate) store: Store,
    db: Option<PgConnection>,
    planned_at: Instant,
}

/// Runs `$work` on a [`DbConnection`], and again after a deadlock or a unique violation, when it certainly did not
/// commit. Any other error is returned, since the commit may have happened. A connection whose work failed or was
/// dropped half done is closed, so no transaction is ever left open.
macro_rules! retry_on_conflict {
    ($owner:expr, |$db:ident| $work:expr) => {{
        let mut races = 0;
        loop {
            let mut connection = $owner.take().await?;
            let $db = &mut connection;
            let result = tokio::time::timeout($crate::connection::SILENCE, $work).await;
            if let Some(result) = $owner.give_back(connection, result, &mut races).await {
                break result;
            }
        }
    }};
}

impl Store {
    pub fn connection(&self) -> DbConnection {
        DbConnection { store: self.clone(), db: None, planned_at: Instant::now() }
    }

    /// Unlike the pool, this fails at once and says why.
    pub(crate) async fn connect(&self) -> Result<PgConnection> {
        let connect = async {
            let mut db = self.pool.connect_options().connect().await.map_err(address::blame)?;
            make_safe(&mut db).await?;
            Ok(db)
        };
        timeout(Duration::from_secs(5), connect).await.map_err(|_| Error::TimedOut)?
    }
}

impl DbConnection {
    pub(crate) async fn take(&mut self) -> Result<PgConnection> {
        if let Some(mut db) = self.db.take() {
            if self.planned_at.elapsed() < PLAN_LIFETIME {
                return Ok(db);
            }
            self.planned_at = Instant::now();
            // This also finds out a connection that died while idle, before it can fail a batch.
            if let Ok(Ok(_)) =
                timeout(Duration::from_secs(2), raw_sql("DISCARD PLANS").execute(&mut db)).await
            {
                return Ok(db);
            }
        }
        let mut db = self.store.connect().await?;
        let prepare = async {
            raw_sql(include_str!("../sql/batch_settings.sql")).execute(&mut db).await?;
            raw_sql(crate::decide::PREPARE).execute(&mut db).await?;
            sqlx::query_scalar!(r#"SELECT topic_key AS "topic_key!" FROM ledger_state"#)
                .fetch_one(&mut db)
                .await
        };
        self.store.keep_topic_key(timeout(SILENCE, prepare).await.map_err(|_| Error::TimedOut)??)?;
        Ok(db)
    }

    /// `None` asks for another attempt.
    pub(crate) async fn give_back<T>(
        &mut self,
        mut db: PgConnection,
        result: Result<Result<T>, Elapsed>,
        races: &mut u32,
    ) -> Option<Result<T>> {
        match result.unwrap_or(Err(Error::TimedOut)) {
            Ok(value) => {
                self.db = Some(db);
                Some(Ok(value))
            }
            Err(error) if error.is_race() && *races < MAX_RACES => {
                *races += 1;
                let rolled_back = timeout(SILENCE, raw_sql("ROLLBACK").execute(&mut db)).await;
                self.db = matches!(rolled_back, Ok(Ok(_))).then_some(db);
                None
            }
            Err(error) => Some(Err(error)),
        }
    }
}
