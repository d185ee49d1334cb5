//! Lock, decide in `domain`, write: the one transaction behind every decision.

#[macro_use]
mod statement;

mod messages;
mod tables;
mod write;

pub(crate) use write::{open_incidents, post};

use crate::rows::{column, intent_key};
use crate::{DbConnection, Result, Store};
use domain::report::{FeedAdvance, ReportBatch};
use domain::{Catalog, DbState, Decided, Decider, IntentKey, Reply, Request, Signal, TenantId};
use sqlx::{AssertSqlSafe, PgConnection, Row, query_file, query_scalar, raw_sql};
use std::collections::BTreeSet;
use std::sync::Arc;
use tables::PgTables;

/// A statement with parameters cannot share a round trip with `BEGIN`, but the `EXECUTE` of a prepared one can.
/// Each [`DbConnection`] runs this when it connects.
pub(crate) const PREPARE: &str =
    concat!("PREPARE begin_decision AS ", include_str!("../../sql/begin_decision.sql"));

/// An open transaction, and what is being decided in it.
pub(crate) struct Decision<'a> {
    pub tables: PgTables<'a>,
    pub decider: Decider,
}

/// What was committed, and the catalog that it was decided under.
pub struct Committed {
    pub catalog: Arc<Catalog>,
    pub decided: Decided,
}

impl<'a> Decision<'a> {
    /// The cap on UNKNOWN intents is looked up for `tenants` only.
    pub async fn begin(
        store: &Store,
        db: &'a mut PgConnection,
        tenants: impl IntoIterator<Item = TenantId>,
    ) -> Result<Self> {
        if false {
            // This never runs. It has sqlx check the prepared statement against the schema.
            drop(query_file!("sql/begin_decision.sql", &[0]));
        }
        let tenants = Vec::from_iter(BTreeSet::from_iter(tenants).iter().map(|tenant| tenant.0.to_string()));
        let begin = format!("BEGIN; EXECUTE begin_decision('{{{}}}')", tenants.join(","));
        let rows = raw_sql(AssertSqlSafe(begin)).fetch_all(&mut *db).await?;
        // There is no row while a dump is being restored.
        let row = rows.first().ok_or(sqlx::Error::RowNotFound)?;
        let state = DbState {
            catalog: store.catalog_at(db, row.try_get("catalog_version")?).await?,
            now: row.try_get("now")?,
            intact: row.try_get("is_intact")?,
            boot: row.try_get("boot")?,
        };
        let capped = row.try_get::<Vec<i32>, _>("capped")?.into_iter().map(TenantId).collect();
        Ok(Self { tables: PgTables(db), decider: Decider::new(state, row.try_get("first_seq")?, capped) })
    }

    pub fn connection(&mut self) -> &mut PgConnection {
        self.tables.0
    }

    pub async fn apply(&mut self, signals: &[(IntentKey, Signal)]) -> Result<()> {
        self.decider.apply_all(&mut self.tables, signals).await
    }
}

impl DbConnection {
    /// Answers clients' requests, each alone and in order, with one commit for all.
    pub async fn answer(&mut self, requests: &[Request]) -> Result<(Vec<Reply>, Committed)> {
        retry_on_conflict!(self, |db| answer(&self.store, db, requests))
    }

    /// `read` runs inside the transaction, so it sees the catalog and the time that will apply.
    pub async fn apply(&mut self, mut read: impl FnMut(&DbState) -> ReportBatch + Send) -> Result<Committed> {
        retry_on_conflict!(self, |db| apply(&self.store, db, &mut read))
    }

    /// Sends the same signal to many intents, a batch at a time.
    pub async fn signal_each(&mut self, intents: &[IntentKey], signal: Signal) -> Result<()> {
        for batch in intents.chunks(1_000) {
            let signals = || column(batch, |key| (*key, signal.clone()));
            self.apply(|_| ReportBatch { signals: signals(), ..ReportBatch::default() }).await?;
        }
        Ok(())
    }

    /// Looks at a batch of the intents whose time has come. `None` if there are none.
    pub async fn sweep(&mut self) -> Result<Option<Committed>> {
        retry_on_conflict!(self, |db| sweep(&self.store, db))
    }
}

async fn answer(
    store: &Store,
    db: &mut PgConnection,
    requests: &[Request],
) -> Result<(Vec<Reply>, Committed)> {
    let mut decision = Decision::begin(store, db, requests.iter().map(|request| request.key.tenant)).await?;
    let replies = decision.decider.answer_all(&mut decision.tables, requests).await?;
    Ok((replies, decision.commit().await?))
}

async fn apply(
    store: &Store,
    db: &mut PgConnection,
    read: &mut (impl FnMut(&DbState) -> ReportBatch + Send),
) -> Result<Committed> {
    let mut decision = Decision::begin(store, db, []).await?;
    let ReportBatch { signals, incidents, feeds, history_lost } = read(decision.decider.db());
    if history_lost {
        decision.decider.lose_history();
    }
    decision.apply(&signals).await?;
    for incident in incidents {
        decision.decider.open_incident(incident);
    }
    for FeedAdvance { venue, journal, from, to } in feeds {
        query_file!(
            "sql/advance_feed.sql",
            venue,
            journal,
            from.after as i64,
            from.skip as i32,
            to.after as i64,
            to.skip as i32
        )
        .execute(decision.connection())
        .await?;
    }
    decision.commit().await
}

async fn sweep(store: &Store, db: &mut PgConnection) -> Result<Option<Committed>> {
    let is_due = query_scalar!(r#"SELECT EXISTS (SELECT FROM watch WHERE due_at <= now()) AS "is_due!""#);
    if !is_due.fetch_one(&mut *db).await? {
        return Ok(None);
    }
    let tenants = Vec::from_iter(store.catalog().tenants().map(|tenant| tenant.id));
    let mut decision = Decision::begin(store, db, tenants).await?;
    let timers =
        query_file!("sql/take_due.sql", decision.decider.db().now).fetch_all(decision.connection()).await?;
    let due = timers
        .iter()
        .flat_map(|timer| timer.refs.iter().map(|due| intent_key(timer.tenant_id, *due)))
        .collect();
    decision.decider.sweep(&mut decision.tables, due).await?;
    let committed = decision.commit().await?;
    // If there was no timer to take, another replica has them.
    Ok((!timers.is_empty()).then_some(committed))
}
