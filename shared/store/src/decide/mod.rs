//! Lock, decide in `domain`, write: the one transaction behind every decision.

#[macro_use]
mod statement;

mod messages;
mod postings;
mod tables;
mod write;

pub(crate) use postings::post;
pub(crate) use write::open_incidents;

use crate::catalog::Needed;
use crate::rows::{array_literal, column, intent_key, key_columns};
use crate::{Error, Result, Store, lock};
use domain::report::{FeedAdvance, ReportBatch};
use domain::{
    Catalog, DbState, Decided, Decider, IntentKey, Obstacles, Reply, Request, Signal, TenantId, Timestamp,
};
use sqlx::{AssertSqlSafe, PgConnection, Row, query, query_file, raw_sql};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tables::PgTables;

/// A statement with parameters cannot share a round trip with `BEGIN` or `COMMIT`, but the `EXECUTE` of a prepared one
/// can. Its arguments can reach PostgreSQL's log, so they are only ever numbers and refs. Each batch connection runs
/// this when it connects.
pub(crate) const PREPARE: &str = concat!(
    "PREPARE join_writers AS ",
    include_str!("../../sql/join_writers.sql"),
    "; PREPARE begin_decision AS ",
    include_str!("../../sql/begin_decision.sql"),
    "; PREPARE lock_intents AS ",
    include_str!("../../sql/lock_intents.sql"),
    "; PREPARE notify_relay AS ",
    include_str!("../../sql/notify_relay.sql"),
);
/// Rows that share a round trip with `BEGIN` come as text, which for more of them costs more than it saves.
const MOST_LOCKED_AT_BEGIN: usize = 64;
/// A batch whose funds fall short runs twice. So after one has, funds are looked up for this long.
const LOOK_UP_FUNDS_FOR: Duration = Duration::from_secs(1);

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
    /// For rare decisions. It waits until every tenant is loaded.
    pub async fn begin(store: &Store, db: &'a mut PgConnection) -> Result<Self> {
        let mut decision = Self::begin_for(store, db, BTreeSet::new(), BTreeSet::new()).await?;
        decision.load_tenants(store, Needed::All).await?;
        Ok(decision)
    }

    /// Only `tenants` are sure to be up to date in its catalog, and only their caps on UNKNOWN intents are looked up.
    /// `first_locks` are the intents that the decision is known to lock first, which then takes no round trip of its own.
    pub async fn begin_for(
        store: &Store,
        db: &'a mut PgConnection,
        tenants: BTreeSet<TenantId>,
        mut first_locks: BTreeSet<IntentKey>,
    ) -> Result<Self> {
        if false {
            // This never runs. It has sqlx check the prepared statements against the schema.
            drop((query_file!("sql/begin_decision.sql", &[0]), query_file!("sql/notify_relay.sql", &[0])));
        }
        let locked_accounts = store.locked_accounts.read(db).await?;
        let ids = array_literal(tenants.iter().map(|tenant| tenant.0));
        let mut begin = format!("BEGIN; EXECUTE join_writers; EXECUTE begin_decision('{ids}')");
        if (1..=MOST_LOCKED_AT_BEGIN).contains(&first_locks.len()) {
            let (tenants, refs) = key_columns(first_locks.iter().copied());
            begin +=
                &format!("; EXECUTE lock_intents('{}', '{}')", array_literal(tenants), array_literal(refs));
        } else {
            first_locks.clear();
        }
        let rows = raw_sql(AssertSqlSafe(begin)).fetch_all(&mut *db).await?;
        // The ledger's row is missing while a dump is being restored.
        let [_, row, locked @ ..] = &rows[..] else { return Err(sqlx::Error::RowNotFound.into()) };
        store.catch_up(db, row.try_get("catalog_version")?).await?;
        let state = DbState {
            catalog: store.load_tenants(db, Needed::Only(&tenants)).await?,
            now: row.try_get("now")?,
            intact: row.try_get("is_intact")?,
            boot: row.try_get("boot")?,
        };
        let capped_tenants = row.try_get::<Vec<i32>, _>("capped_tenants")?.into_iter().map(TenantId);
        let capped = capped_tenants.zip(row.try_get::<Vec<String>, _>("capped_venues")?).collect();
        let decider = Decider::new(state, row.try_get("first_seq")?, Obstacles { capped, locked_accounts });
        Ok(Self { tables: PgTables::new(db, first_locks, locked), decider })
    }

    pub async fn load_tenants(&mut self, store: &Store, needed: Needed<'_>) -> Result<()> {
        self.decider.set_catalog(store.load_tenants(self.tables.db, needed).await?);
        Ok(())
    }

    pub fn connection(&mut self) -> &mut PgConnection {
        self.tables.db
    }

    pub async fn apply(&mut self, signals: &[(IntentKey, Signal)]) -> Result<()> {
        self.decider.apply_all(&mut self.tables, signals).await
    }
}

impl Store {
    /// Answers clients' requests, each alone and in order, with one commit for all.
    pub async fn answer(&self, requests: &[Request]) -> Result<(Vec<Reply>, Committed)> {
        retry_on_conflict!(self, |db| answer(self, db, requests))
    }

    /// `read` runs inside the transaction, so it sees the catalog and the time that will apply.
    pub async fn record(&self, read: impl FnMut(&DbState) -> ReportBatch + Send) -> Result<Committed> {
        self.record_about(&BTreeSet::new(), read).await
    }

    /// The same, and a round trip shorter if the caller can tell which intents the reports are about.
    pub async fn record_about(
        &self,
        intents: &BTreeSet<IntentKey>,
        mut read: impl FnMut(&DbState) -> ReportBatch + Send,
    ) -> Result<Committed> {
        retry_on_conflict!(self, |db| record(self, db, intents.clone(), &mut read))
    }

    /// Sends the same signal to many intents, a batch at a time.
    pub async fn signal_each(&self, intents: &[IntentKey], signal: Signal) -> Result<()> {
        for batch in intents.chunks(1_000) {
            let signals = || column(batch, |key| (*key, signal.clone()));
            self.record(|_| ReportBatch { signals: signals(), ..ReportBatch::default() }).await?;
        }
        Ok(())
    }

    /// When the first timer from `since` on runs out, if there is one, and the time now.
    pub async fn next_timer(&self, since: Timestamp) -> Result<(Option<Timestamp>, Timestamp)> {
        let next = || {
            query!(r#"SELECT min(due_at) AS due_at, now() AS "now!" FROM watch WHERE due_at >= $1"#, since)
        };
        retry_on_conflict!(self, |db| async {
            Ok(next().map(|row| (row.due_at, row.now)).fetch_one(db).await?)
        })
    }

    /// Looks at a batch of the intents whose time has come since `since`. `None` if another replica has them all.
    pub async fn sweep(&self, since: Timestamp) -> Result<Option<Committed>> {
        retry_on_conflict!(self, |db| sweep(self, db, since))
    }
}

async fn answer(
    store: &Store,
    db: &mut PgConnection,
    requests: &[Request],
) -> Result<(Vec<Reply>, Committed)> {
    let tenants = requests.iter().map(|request| request.key.tenant).collect();
    let keys = requests.iter().flat_map(Request::keys).collect();
    let mut decision = Decision::begin_for(store, db, tenants, keys).await?;
    if lock(&store.funds_fell_short_at).is_none_or(|at| at.elapsed() > LOOK_UP_FUNDS_FOR) {
        decision.decider.assume_funds_for(requests);
    }
    let replies = decision.decider.answer_all(&mut decision.tables, requests).await?;
    let committed = decision.commit().await;
    if matches!(committed, Err(Error::FundsFellShort)) {
        *lock(&store.funds_fell_short_at) = Some(Instant::now());
    }
    Ok((replies, committed?))
}

async fn record(
    store: &Store,
    db: &mut PgConnection,
    intents: BTreeSet<IntentKey>,
    read: &mut (impl FnMut(&DbState) -> ReportBatch + Send),
) -> Result<Committed> {
    let mut decision = Decision::begin_for(store, db, BTreeSet::new(), intents).await?;
    let ReportBatch { signals, incidents, mut feeds, history_lost } = read(decision.decider.db());
    decision.load_tenants(store, Needed::Only(&signals.iter().map(|(key, _)| key.tenant).collect())).await?;
    if history_lost {
        decision.decider.lose_history();
    }
    decision.apply(&signals).await?;
    for incident in incidents {
        decision.decider.open_incident(incident);
    }
    feeds.retain(|feed| !decision.decider.has_deferred(&feed.venue));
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

async fn sweep(store: &Store, db: &mut PgConnection, since: Timestamp) -> Result<Option<Committed>> {
    let mut decision = Decision::begin_for(store, db, BTreeSet::new(), BTreeSet::new()).await?;
    let take = query_file!("sql/take_due.sql", decision.decider.db().now, since);
    let timers = take.fetch_all(decision.connection()).await?;
    decision
        .load_tenants(store, Needed::Only(&timers.iter().map(|it| TenantId(it.tenant_id)).collect()))
        .await?;
    let due = timers
        .iter()
        .flat_map(|timer| timer.refs.iter().map(|due| intent_key(timer.tenant_id, *due)))
        .collect();
    decision.decider.sweep(&mut decision.tables, due).await?;
    let committed = decision.commit().await?;
    Ok((!timers.is_empty()).then_some(committed))
}
