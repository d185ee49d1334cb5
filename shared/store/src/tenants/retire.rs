//! Takes a venue out of use.

use crate::decide::open_incidents;
use crate::operator::{ADMINISTRATOR, NewAction};
use crate::{Error, Store, venue};
use domain::{DbState, Venue};
use protocol::operator::Verb;
use sqlx::{PgConnection, query, query_scalar};
use std::time::Duration;

pub struct Retired {
    pub markets_disabled: u64,
    /// It was not in sync, so an incident was opened.
    pub was_forced: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RetireError {
    #[error("there is no such venue")]
    NoSuchVenue,
    #[error("it has {0} open orders or unsettled intents. Cancel or attest them first")]
    ActiveIntents(i64),
    #[error(
        "it is not in sync, so it may have orders that the ledger lacks. Bring its link back, or add --force, which \
         opens an incident that keeps its tenants' withdrawals waiting"
    )]
    NotInSync,
    #[error("its markets are disabled, but meanwhile {0}")]
    Interrupted(Box<Self>),
    #[error(transparent)]
    Store(#[from] Error),
}

impl From<sqlx::Error> for RetireError {
    fn from(error: sqlx::Error) -> Self {
        Self::Store(error.into())
    }
}

impl Store {
    /// An order may be admitted just as its market is disabled. So the venue is checked again once every such
    /// transaction has ended, and only then retired.
    pub async fn retire_venue(&self, name: &str, force: bool) -> Result<Retired, RetireError> {
        self.refresh_venues().await?.catalog.venue(name).ok_or(RetireError::NoSuchVenue)?;
        let mut tx = self.begin_setup_change(None).await?;
        self.check_retirement(&mut tx, name, force).await?;
        let markets_disabled = disable_markets(&mut tx, name).await?;
        if markets_disabled > 0 {
            let action = NewAction::new(ADMINISTRATOR, Verb::ChangeVenue, format!("venue {name}"));
            action
                .because(&format!("Markets disabled, to retire it: {markets_disabled}."))
                .write(&mut tx)
                .await?;
        }
        crate::commit(tx).await?;
        self.outlast_open_transactions().await?;

        let mut tx = self.begin_setup_change(None).await?;
        let checked = self.check_retirement(&mut tx, name, force).await;
        let (mut venue, state) = checked.map_err(|error| RetireError::Interrupted(error.into()))?;
        let incident = venue.retire(&state);
        venue::save(&mut tx, &venue).await?;
        open_incidents(&mut tx, incident.as_slice()).await?;
        let action = NewAction::new(ADMINISTRATOR, Verb::RetireVenue, format!("venue {name}"));
        action.because(incident.as_ref().map_or("", |it| &it.detail)).write(&mut tx).await?;
        // A tenant file may have enabled one again since.
        disable_markets(&mut tx, name).await?;
        crate::commit(tx).await?;
        Ok(Retired { markets_disabled, was_forced: incident.is_some() })
    }

    async fn check_retirement(
        &self,
        db: &mut PgConnection,
        name: &str,
        force: bool,
    ) -> Result<(Venue, DbState), RetireError> {
        let (venue, state) = self.lock_venue(db, name).await?;
        // Unsent intents get no verdict while the venue is out of sync, so `force` leaves them to be rejected after.
        let active = query_scalar!(
            r#"SELECT count(*) AS "count!" FROM intent
               WHERE tenant_id = ANY (ARRAY (SELECT id FROM tenant)) AND phase IN ('active', 'unknown') AND venue = $1
                 AND NOT ($2 AND permit_at IS NULL AND state IN ('RECEIVED', 'DISPATCHING'))"#,
            name,
            force,
        );
        match active.fetch_one(db).await? {
            0 if force || venue.is_in_sync(&state) => Ok((venue, state)),
            0 => Err(RetireError::NotInSync),
            count => Err(RetireError::ActiveIntents(count)),
        }
    }

    /// Waits for the ledger's transactions that are open now. Their timeouts keep that short.
    async fn outlast_open_transactions(&self) -> Result<(), RetireError> {
        let open_transactions = || {
            query_scalar!(
                r#"SELECT virtualxid AS "id!" FROM pg_locks JOIN pg_stat_activity USING (pid)
                   WHERE locktype = 'virtualxid' AND pid <> pg_backend_pid() AND datname = current_database()
                     AND application_name = current_setting('application_name')"#
            )
            .fetch_all(&self.pool)
        };
        let earlier = open_transactions().await?;
        while open_transactions().await?.iter().any(|id| earlier.contains(id)) {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }
}

async fn disable_markets(db: &mut PgConnection, venue: &str) -> sqlx::Result<u64> {
    let disable = query!("UPDATE market SET enabled = false WHERE venue = $1 AND enabled", venue);
    Ok(disable.execute(db).await?.rows_affected())
}
