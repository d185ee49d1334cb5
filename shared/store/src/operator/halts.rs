//! Halts. Admissions and permits read the table in their own transactions, so one binds from its commit.

use super::actions::NewAction;
use super::{ActionError, ActionResult};
use crate::rows::{text, uuid};
use crate::{Result, Store};
use domain::Tenant;
use protocol::operator::{Halt, Scope, Verb};
use sqlx::query;
use uuid::Uuid;

impl Store {
    /// Oldest first.
    pub async fn halts(&self) -> Result<Vec<Halt>> {
        let rows = query!(
            "SELECT id, venue, (SELECT name FROM tenant WHERE id = tenant_id) AS tenant, instrument, account, set_by,
               reason, since
             FROM halt ORDER BY since, id"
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
            Halt { id: row.id, scope, set_by: row.set_by, reason: Some(row.reason), since: row.since }
        });
        Ok(halts.collect())
    }

    /// The same operator's halt for the same reason adds none, and is recorded all the same.
    pub async fn halt(&self, by: &str, scope: &Scope, reason: &str) -> Result<()> {
        let catalog = self.refresh_venues().await?.catalog;
        let (tenant, route) = (scope.tenant().and_then(|name| catalog.tenant_named(name)), scope.route());
        let mut tx = self.pool.begin().await?;
        query!(
            "INSERT INTO halt (venue, tenant_id, instrument, account_key, account, set_by, reason)
             VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
            route.venue,
            tenant.map(|tenant| tenant.id.0),
            route.instrument,
            account_key_of(scope, tenant),
            route.account,
            by,
            reason,
        )
        .execute(&mut *tx)
        .await?;
        NewAction::on(by, Verb::Halt, scope, tenant).because(reason).write(&mut tx).await?;
        crate::commit(tx).await
    }

    /// Lifts the halt with this id or, if none is named, the only one of this scope.
    pub async fn resume(&self, by: &str, scope: &Scope, id: Option<i64>, reason: &str) -> ActionResult<()> {
        let catalog = self.refresh_venues().await?.catalog;
        let (tenant, route) = (scope.tenant().and_then(|name| catalog.tenant_named(name)), scope.route());
        let mut tx = self.pool.begin().await?;
        let in_force = query!(
            "SELECT id, set_by, reason FROM halt
             WHERE (venue, tenant_id, instrument, account_key) IS NOT DISTINCT FROM ($1, $2, $3, $4) ORDER BY id FOR UPDATE",
            route.venue,
            tenant.map(|tenant| tenant.id.0),
            route.instrument,
            account_key_of(scope, tenant),
        )
        .fetch_all(&mut *tx)
        .await?;
        let complaint = match id {
            Some(id) if in_force.iter().all(|halt| halt.id != id) => {
                Some(format!("halt {id} is not in force here"))
            }
            None if in_force.len() > 1 => Some("there are several halts, so name the one to lift".into()),
            _ => None,
        };
        if let Some(complaint) = complaint {
            let others = in_force
                .iter()
                .map(|it| format!(" Halt {} stands, by {}: {:.300}", it.id, it.set_by, it.reason));
            return Err(ActionError::conflict(format!("{complaint}.{}", String::from_iter(others))));
        }
        let mut action = NewAction::on(by, Verb::Resume, scope, tenant).because(reason);
        if let Some(id) = id.or(in_force.first().map(|only| only.id)) {
            query!("DELETE FROM halt WHERE id = $1", id).execute(&mut *tx).await?;
            action.subject += &format!(" (halt {id})");
        }
        action.write(&mut tx).await?;
        Ok(crate::commit(tx).await?)
    }
}

fn account_key_of(scope: &Scope, tenant: Option<&Tenant>) -> Option<Uuid> {
    Some(uuid(tenant?.salt.account(&scope.route().account?).0))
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
