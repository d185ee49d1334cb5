//! Lost history (invariant 12). While history is not intact, admissions, permits and pre-dispatch
//! verdicts stand still. Recovery marks what is unsettled, then hands over to each venue's resync.

use crate::decide::open_incidents;
use crate::rows::{Columns, column};
use crate::{News, Outcome, Result, Session, Store};
use domain::{Incident, IncidentKind, IntentKey, Signal};
use sqlx::{PgConnection, query, query_scalar};

pub(crate) async fn declare_lost(db: &mut PgConnection, because: &str) -> Result<()> {
    query("UPDATE ledger SET lost_because = $1 WHERE lost_because IS NULL").bind(because).execute(db).await?;
    Ok(())
}

/// A standby streams and none is synchronous, so a failover could lose commits.
pub(crate) async fn standby_is_asynchronous(db: &mut PgConnection) -> Result<bool> {
    // A role without pg_read_all_stats sees a row for each standby, but not its state. It then goes by the setting.
    const SQL: &str = "
        SELECT count(*) > 0 AND NOT coalesce(bool_or(sync_state IN ('sync', 'quorum')),
                                             current_setting('synchronous_standby_names') <> '')
        FROM pg_stat_replication r
        WHERE coalesce(state <> 'backup', true) AND application_name <> 'pg_basebackup'
          AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = r.pid AND slot_type = 'logical')";
    Ok(query_scalar(SQL).fetch_one(db).await?)
}

impl Store {
    pub async fn standby_is_asynchronous(&self) -> Result<bool> {
        standby_is_asynchronous(&mut *self.pool.acquire().await?).await
    }

    /// For a loss that leaves no sign, such as a restored backup.
    pub async fn declare_history_lost(&self, because: &str) -> Result<()> {
        declare_lost(&mut *self.pool.acquire().await?, because).await
    }

    pub async fn intents_in_transit(&self) -> Result<Vec<IntentKey>> {
        const SQL: &str = "
            SELECT tenant_id, ref FROM intent
            WHERE tenant_id = ANY (ARRAY (SELECT id FROM tenant)) AND shelf = 'RECEIVED'
              AND state IN ('RECEIVED', 'DISPATCHING')";
        query(SQL).fetch_all(&self.pool).await?.iter().map(|row| Columns::of(row).key()).collect()
    }

    /// Takes the present cluster and timeline as the ledger's own. Work stays paused at each venue until
    /// it has voided old commands and its feed has been replayed.
    ///
    /// It does nothing while an order or amend is still in transit: one was admitted just as the loss was
    /// noticed, or a second failover has undone the marking.
    pub async fn begin_replay(&self) -> Result<()> {
        const CAUSE: &str = "
            SELECT coalesce(lost_because, format('PostgreSQL went from %s to %s', history, present_history()))
            FROM ledger WHERE (history <> present_history() OR lost_because IS NOT NULL) AND NOT EXISTS (
                SELECT FROM intent WHERE tenant_id = ANY (ARRAY (SELECT id FROM tenant)) AND shelf = 'RECEIVED'
                  AND state IN ('RECEIVED', 'DISPATCHING') AND kind IN ('place', 'amend'))
            FOR UPDATE";
        const RESET: &str = "
            UPDATE venue SET replaying = true, synced_boot = NULL, sync_round = sync_round + 1
            WHERE name IN (SELECT venue FROM market) OR journal IS NOT NULL";
        let mut tx = self.pool.begin().await?;
        // Venues before the ledger's row, as in every change to a venue.
        query("SELECT FROM venue ORDER BY name FOR NO KEY UPDATE").execute(&mut *tx).await?;
        let Some(cause): Option<String> = query_scalar(CAUSE).fetch_optional(&mut *tx).await? else {
            return Ok(());
        };
        query(RESET).execute(&mut *tx).await?;
        query("UPDATE ledger SET history = present_history(), lost_because = NULL").execute(&mut *tx).await?;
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
}

impl Session {
    /// Makes these intents UNKNOWN, unless another replica has finished the recovery meanwhile.
    pub async fn presume_sent(&mut self, intents: &[IntentKey]) -> Result<Outcome> {
        self.hear(|book| {
            let intents = if book.moment().intact { &[] } else { intents };
            News { signals: column(intents, |key| (*key, Signal::HistoryLost)), ..News::default() }
        })
        .await
    }
}
