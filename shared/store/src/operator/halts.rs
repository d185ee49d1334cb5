//! Halts. Admissions and permits read the table in their own transactions, so one binds from its commit.

use super::actions::NewAction;
use crate::rows::text;
use crate::{Result, Store};
use domain::TenantId;
use protocol::operator::{Halt, Scope, Verb};
use sqlx::{query, query_scalar};

impl Store {
    /// Oldest first.
    pub async fn halts(&self) -> Result<Vec<Halt>> {
        let rows = query!(
            "SELECT venue, (SELECT name FROM tenant WHERE id = tenant_id) AS tenant, instrument, reason, since
             FROM halt ORDER BY since"
        )
        .fetch_all(&self.pool)
        .await?;
        let halts = rows.into_iter().map(|row| {
            let scope = match (row.tenant, row.instrument) {
                (Some(tenant), Some(instrument)) => Scope::Market { tenant, instrument },
                (Some(tenant), None) => Scope::Tenant { tenant },
                (None, _) => Scope::Venue { venue: row.venue.unwrap_or_default() },
            };
            Halt { scope, reason: Some(row.reason), since: row.since }
        });
        Ok(halts.collect())
    }

    /// Halting twice changes nothing more, and is recorded all the same.
    pub async fn halt(&self, by: &str, scope: &Scope, reason: &str) -> Result<()> {
        self.halt_or_resume(by, Verb::Halt, scope, reason).await
    }

    pub async fn resume(&self, by: &str, scope: &Scope, reason: &str) -> Result<()> {
        self.halt_or_resume(by, Verb::Resume, scope, reason).await
    }

    async fn halt_or_resume(&self, by: &str, verb: Verb, scope: &Scope, reason: &str) -> Result<()> {
        let (venue, tenant, instrument) = match scope {
            Scope::Venue { venue } => (Some(venue), None, None),
            Scope::Tenant { tenant } => (None, Some(tenant), None),
            Scope::Market { tenant, instrument } => (None, Some(tenant), Some(instrument)),
        };
        let mut tx = self.pool.begin().await?;
        let tenant =
            query_scalar!("SELECT id FROM tenant WHERE name = $1", tenant).fetch_optional(&mut *tx).await?;
        let statement = if verb == Verb::Halt {
            query!(
                "INSERT INTO halt (venue, tenant_id, instrument, reason) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                venue,
                tenant,
                instrument,
                reason,
            )
        } else {
            query!(
                "DELETE FROM halt WHERE (venue, tenant_id, instrument) IS NOT DISTINCT FROM ($1, $2, $3)",
                venue,
                tenant,
                instrument
            )
        };
        statement.execute(&mut *tx).await?;
        let action = NewAction::new(by, verb, text(scope)).because(reason);
        NewAction { tenant: tenant.map(TenantId), ..action }.write(&mut tx).await?;
        crate::commit(tx).await
    }
}
