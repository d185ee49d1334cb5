//! Reads the setup, and takes turns at changing it.

use crate::{Error, Result, Store, catalog};
use setup::Setup;
use sqlx::{PgConnection, PgTransaction, query, raw_sql};
use std::time::Duration;

impl Store {
    pub async fn setup(&self) -> Result<Setup> {
        read_setup(&mut *self.pool.acquire().await?, None).await
    }

    /// With every venue, and no other tenant.
    pub async fn setup_of(&self, tenant: &str) -> Result<Setup> {
        read_setup(&mut *self.pool.acquire().await?, Some(&[tenant.into()])).await
    }

    /// Admits one change of markets, addresses or gate results at a time. Halts and keys do not wait for it.
    pub(crate) async fn begin_setup_change(
        &self,
        longest_wait: Option<Duration>,
    ) -> Result<PgTransaction<'static>> {
        let mut tx = self.pool.begin().await?;
        // Comparing two large setups takes longer than a transaction may usually sit idle.
        raw_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'").execute(&mut *tx).await?;
        if let Some(wait) = longest_wait {
            query!("SELECT set_config('lock_timeout', $1, true)", wait.as_millis().to_string())
                .fetch_one(&mut *tx)
                .await?;
        }
        query!("SELECT pg_advisory_xact_lock('tenant'::regclass::oid::bigint)").execute(&mut *tx).await?;
        Ok(tx)
    }
}

/// With every venue, and all tenants or those named.
pub(super) async fn read_setup(db: &mut PgConnection, tenants: Option<&[String]>) -> Result<Setup> {
    let mut setup = Setup::default();
    let ids = catalog::tenant_ids(db, tenants).await?;
    for tenant in catalog::tenants(db, &ids).await? {
        setup.add_tenant(tenant);
    }
    for venue in catalog::venues(db).await? {
        setup.add_venue(venue).map_err(|_| Error::Corrupt("FIX dialect"))?;
    }
    Ok(setup)
}
