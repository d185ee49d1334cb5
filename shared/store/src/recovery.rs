//! Lost history (invariant 12). While history is not intact, admissions, permits and pre-dispatch
//! verdicts stand still. Recovery marks what is unsettled, then hands over to each venue's resync.

use crate::catalog::Needed;
use crate::decide::{Decision, open_incidents};
use crate::operator::{ADMINISTRATOR, NewAction};
use crate::rows::{column, intent_key, key_columns};
use crate::{Committed, Result, Store, venue};
use domain::{Incident, IncidentKind, IntentKey, Signal};
use protocol::operator::Verb;
use sqlx::{PgConnection, query, query_file, query_file_scalar};

pub(crate) async fn declare_lost(db: &mut PgConnection, because: &str) -> Result<()> {
    query!("UPDATE ledger SET lost_because = $1 WHERE lost_because IS NULL", because).execute(db).await?;
    Ok(())
}

/// A standby streams and none is synchronous, so a failover could lose commits.
pub(crate) async fn standby_is_asynchronous(db: &mut PgConnection) -> Result<bool> {
    Ok(query_file_scalar!("sql/standby_is_asynchronous.sql").fetch_one(db).await?)
}

impl Store {
    pub async fn standby_is_asynchronous(&self) -> Result<bool> {
        standby_is_asynchronous(&mut *self.pool.acquire().await?).await
    }

    /// For a loss that leaves no sign, such as a restored backup.
    pub async fn declare_history_lost(&self, because: &str) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        declare_lost(&mut tx, because).await?;
        NewAction::new(ADMINISTRATOR, Verb::Recover, "").because(because).write(&mut tx).await?;
        crate::commit(tx).await
    }

    /// In lock order.
    pub async fn intents_in_transit(&self) -> Result<Vec<IntentKey>> {
        let rows = query!(
            "SELECT tenant_id, ref AS reference FROM intent
             WHERE tenant_id = ANY (ARRAY (SELECT id FROM tenant)) AND phase = 'active'
               AND state IN ('RECEIVED', 'DISPATCHING') ORDER BY tenant_id, ref"
        )
        .fetch_all(&self.pool)
        .await?;
        Ok(column(&rows, |row| intent_key(row.tenant_id, row.reference)))
    }

    /// Takes the present cluster and timeline as the ledger's own. Work stays paused at each venue until
    /// it has voided old commands and its feed has been replayed.
    ///
    /// It does nothing while an order or amend still looks unsent: one was admitted just as the loss was
    /// noticed, or a second failover has undone the marking.
    pub async fn begin_replay(&self) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        venue::lock_all(&mut tx).await?;
        let Some(cause) = query_file_scalar!("sql/loss_to_recover.sql").fetch_optional(&mut *tx).await?
        else {
            return Ok(());
        };
        let catalog = self.db_state(&mut tx, Needed::All).await?.catalog;
        for venue in catalog.active_venues().filter(|venue| catalog.is_in_use(venue)) {
            let mut venue = venue.clone();
            venue.begin_replay();
            venue::save(&mut tx, &venue).await?;
        }
        query!("UPDATE ledger SET history = present_history(), lost_because = NULL")
            .execute(&mut *tx)
            .await?;
        let incident = Incident {
            kind: IncidentKind::HistoryLost,
            cause: uuid::Uuid::new_v4().to_string(),
            venue: None,
            tenant: None,
            reference: None,
            detail: format!("The database may have lost history: {cause}."),
            evidence: None,
        };
        open_incidents(&mut tx, &[incident]).await?;
        crate::commit(tx).await
    }

    /// Makes these intents UNKNOWN, unless another replica has finished the recovery meanwhile.
    pub async fn presume_sent(&self, intents: &[IntentKey]) -> Result<Committed> {
        retry_on_conflict!(self, |db| presume_sent(self, db, intents))
    }
}

async fn presume_sent(store: &Store, db: &mut PgConnection, intents: &[IntentKey]) -> Result<Committed> {
    let mut decision = Decision::begin(store, db).await?;
    if !decision.decider.db().intact {
        let (tenants, refs) = key_columns(intents.iter().copied());
        query_file!("sql/presume_sent.sql", &tenants, &refs).execute(decision.connection()).await?;
        decision.apply(&column(intents, |key| (*key, Signal::HistoryLost))).await?;
    }
    decision.commit().await
}
