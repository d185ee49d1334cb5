//! Halts. Admissions and permits read the table in their own transactions, so one binds from its commit.

use super::actions::NewAction;
use crate::rows::{text, uuid};
use crate::{Result, Store};
use domain::Tenant;
use protocol::operator::{Halt, Scope, Verb};
use sqlx::query;

impl Store {
    /// Oldest first.
    pub async fn halts(&self) -> Result<Vec<Halt>> {
        let rows = query!(
            "SELECT venue, (SELECT name FROM tenant WHERE id = tenant_id) AS tenant, instrument, account, reason, since
             FROM halt ORDER BY since"
        )
        .fetch_all(&self.pool)
        .await?;
        let halts = rows.into_iter().map(|row| {
            let scope = match (row.tenant, row.instrument, row.account) {
                (Some(tenant), Some(instrument), _) => Scope::Market { tenant, instrument },
                (Some(tenant), None, Some(account)) => Scope::Account { tenant, account },
                (Some(tenant), None, None) => Scope::Tenant { tenant },
                (None, ..) => Scope::Venue { venue: row.venue.unwrap_or_default() },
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
        let catalog = self.refresh_venues().await?.catalog;
        let tenant = scope.tenant().and_then(|name| catalog.tenant_named(name));
        let route = scope.route();
        let tenant_id = tenant.map(|tenant| tenant.id.0);
        let account_key =
            tenant.zip(route.account.as_ref()).map(|(tenant, name)| uuid(tenant.salt.account(name).0));
        let statement = if verb == Verb::Halt {
            query!(
                "INSERT INTO halt (venue, tenant_id, instrument, account_key, account, reason)
                 VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
                route.venue,
                tenant_id,
                route.instrument,
                account_key,
                route.account,
                reason,
            )
        } else {
            query!(
                "DELETE FROM halt WHERE (venue, tenant_id, instrument, account_key) IS NOT DISTINCT FROM ($1, $2, $3, $4)",
                route.venue,
                tenant_id,
                route.instrument,
                account_key,
            )
        };
        let mut tx = self.pool.begin().await?;
        statement.execute(&mut *tx).await?;
        NewAction::on(by, verb, scope, tenant).because(reason).write(&mut tx).await?;
        crate::commit(tx).await
    }
}

impl<'a> NewAction<'a> {
    /// The record cannot be erased, so it has an account's key in place of its name.
    pub(super) fn on(by: &'a str, verb: Verb, scope: &Scope, tenant: Option<&Tenant>) -> Self {
        let subject = match (scope, tenant) {
            (Scope::Account { account, .. }, Some(tenant)) => {
                format!("account {} of {}", tenant.salt.account(account), tenant.name)
            }
            _ => text(scope),
        };
        Self { tenant: tenant.map(|tenant| tenant.id), ..Self::new(by, verb, subject) }
    }
}
