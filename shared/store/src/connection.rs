//! The connections that run batches, and the settings of every connection.
//!
//! sqlx's pool makes a round trip whenever a connection is taken or returned, which an order would pay at each stage.
//! So batches have a small pool of their own.

use crate::{Error, Result, Store, address, lock};
use sqlx::{ConnectOptions, PgConnection, Row, query_scalar, raw_sql};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{error::Elapsed, timeout};

/// Longer than the server's own limits, so it only ends a wait on a link that has gone silent.
pub(crate) const SILENCE: Duration = Duration::from_secs(20);
/// With the lock timeout of each attempt, this is also how long a batch waits for a lock: 15 s.
const MAX_RACES: u32 = 30;
/// A plan made for a small table goes stale as the table grows, long before the next ANALYZE.
const PLAN_LIFETIME: Duration = Duration::from_secs(2);
const READINESS_TIMEOUT: Duration = Duration::from_secs(3);
/// Only a write shows that a disk is full, and an intake that is not ready gets none. So it is not ready for this long
/// after a refusal, and then tries again.
const REFUSAL_LASTS: Duration = Duration::from_secs(10);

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

/// Connections are made when they are first needed, and again after any failure.
#[derive(Clone)]
pub(crate) struct BatchPool {
    slots: Arc<Semaphore>,
    /// Each with the time of its plans.
    idle: Arc<Mutex<Vec<(PgConnection, Instant)>>>,
    out_of_resources_at: Arc<Mutex<Option<Instant>>>,
}

pub(crate) struct Taken {
    pub db: PgConnection,
    planned_at: Instant,
    _slot: OwnedSemaphorePermit,
}

impl BatchPool {
    pub fn new(size: u32) -> Self {
        failures().increment(0);
        let slots = Arc::new(Semaphore::new(size as usize));
        Self { slots, idle: Arc::default(), out_of_resources_at: Arc::default() }
    }
}

fn failures() -> metrics::Counter {
    metrics::counter!("ledger_database_failures_total")
}

/// Runs `$work` on a batch connection, and again after an error that [`Error::is_race`], when it
/// certainly did not commit. Any other error is returned, since the commit may have happened. A connection whose work
/// failed or was dropped half done is closed, so no transaction is ever left open.
macro_rules! retry_on_conflict {
    ($store:expr, |$db:ident| $work:expr) => {{
        let mut races = 0;
        loop {
            let mut taken = $store.take().await?;
            let $db = &mut taken.db;
            let result = tokio::time::timeout($crate::connection::SILENCE, $work).await;
            if let Some(result) = $store.give_back(taken, result, &mut races).await {
                break result;
            }
        }
    }};
}

impl Store {
    /// Whether this process could commit a batch just now.
    pub async fn can_commit(&self) -> bool {
        let is_writable = async {
            let ask =
                || query_scalar!(r#"SELECT current_setting('transaction_read_only') = 'off' AS "yes!""#);
            retry_on_conflict!(self, |db| async {
                ask().fetch_one(db).await?.then_some(()).ok_or(Error::ReadOnly)
            })
        };
        let was_refused =
            lock(&self.batches.out_of_resources_at).is_some_and(|at| at.elapsed() < REFUSAL_LASTS);
        !was_refused && matches!(timeout(READINESS_TIMEOUT, is_writable).await, Ok(Ok(())))
    }

    /// The same store, except that its batch connections are closed when it is dropped.
    pub(crate) fn for_one_use(&self) -> Self {
        Self { batches: BatchPool { idle: Arc::default(), ..self.batches.clone() }, ..self.clone() }
    }

    /// Unlike sqlx's pool, this fails at once and says why.
    pub(crate) async fn connect(&self) -> Result<PgConnection> {
        let connect = async {
            let mut db = self.pool.connect_options().connect().await.map_err(address::blame)?;
            make_safe(&mut db).await?;
            Ok(db)
        };
        timeout(Duration::from_secs(5), connect).await.map_err(|_| Error::TimedOut)?
    }

    pub(crate) async fn take(&self) -> Result<Taken> {
        let slot = timeout(SILENCE, self.batches.slots.clone().acquire_owned()).await;
        let _slot = slot.map_err(|_| Error::TimedOut)?.expect("the semaphore is never closed");
        let idle = lock(&self.batches.idle).pop();
        if let Some((mut db, planned_at)) = idle {
            if planned_at.elapsed() < PLAN_LIFETIME {
                return Ok(Taken { db, planned_at, _slot });
            }
            // This also finds out a connection that died while idle, before it can fail a batch.
            let discard = timeout(Duration::from_secs(2), raw_sql("DISCARD PLANS").execute(&mut db));
            if let Ok(Ok(_)) = discard.await {
                return Ok(Taken { db, planned_at: Instant::now(), _slot });
            }
        }
        let db = self.connect_for_batches().await.inspect_err(|_| failures().increment(1))?;
        Ok(Taken { db, planned_at: Instant::now(), _slot })
    }

    async fn connect_for_batches(&self) -> Result<PgConnection> {
        let mut db = self.connect().await?;
        let prepare = async {
            raw_sql(include_str!("../sql/batch_settings.sql")).execute(&mut db).await?;
            raw_sql(crate::decide::PREPARE).execute(&mut db).await?;
            query_scalar!(r#"SELECT topic_key AS "topic_key!" FROM ledger_state"#).fetch_one(&mut db).await
        };
        self.keep_topic_key(timeout(SILENCE, prepare).await.map_err(|_| Error::TimedOut)??)?;
        Ok(db)
    }

    /// `None` asks for another attempt.
    pub(crate) async fn give_back<T>(
        &self,
        Taken { mut db, planned_at, _slot }: Taken,
        result: Result<Result<T>, Elapsed>,
        races: &mut u32,
    ) -> Option<Result<T>> {
        match result.unwrap_or(Err(Error::TimedOut)) {
            Ok(value) => {
                lock(&self.batches.idle).push((db, planned_at));
                Some(Ok(value))
            }
            Err(error) if error.is_race() && *races < MAX_RACES => {
                *races += 1;
                if error.is_lock_timeout() {
                    self.locked_accounts.suspect();
                }
                if let Ok(Ok(_)) = timeout(SILENCE, raw_sql("ROLLBACK").execute(&mut db)).await {
                    lock(&self.batches.idle).push((db, planned_at));
                }
                None
            }
            Err(error) => {
                failures().increment(1);
                if error.is_out_of_resources() {
                    *lock(&self.batches.out_of_resources_at) = Some(Instant::now());
                }
                // Whatever broke this connection has probably broken the others.
                lock(&self.batches.idle).clear();
                Some(Err(error))
            }
        }
    }
}
