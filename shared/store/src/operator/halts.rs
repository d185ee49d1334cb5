//! Halts. Admissions and permits read the table in their own transactions, so one binds from its commit.

use super::actions::Line;
use crate::rows::{Columns, text};
use crate::{Result, Store};
use domain::TenantId;
use protocol::operator::{Halt, Scope, Verb};
use sqlx::{query, query_scalar};

impl Store {
    /// Oldest first.
    pub async fn halts(&self) -> Result<Vec<Halt>> {
        const SQL: &str = "
            SELECT venue, name, instrument, reason, since FROM halt LEFT JOIN tenant ON id = tenant_id
            ORDER BY since";
        let halt = |mut row: Columns| {
            let scope = match (row.get::<Option<String>>()?, row.get()?, row.get()?) {
                (_, Some(tenant), Some(instrument)) => Scope::Market { tenant, instrument },
                (_, Some(tenant), None) => Scope::Tenant { tenant },
                (venue, None, _) => Scope::Venue { venue: venue.unwrap_or_default() },
            };
            Ok(Halt { scope, reason: row.get()?, since: row.get()? })
        };
        query(SQL).fetch_all(&self.pool).await?.iter().map(Columns::of).map(halt).collect()
    }

    /// Halts or resumes. Doing either twice changes nothing more, and is recorded all the same.
    pub async fn set_halted(&self, by: &str, scope: &Scope, halted: bool, reason: &str) -> Result<()> {
        const HALT: &str = "INSERT INTO halt (venue, tenant_id, instrument, reason) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        const RESUME: &str =
            "DELETE FROM halt WHERE (venue, tenant_id, instrument) IS NOT DISTINCT FROM ($1, $2, $3)";
        let (venue, tenant, instrument) = match scope {
            Scope::Venue { venue } => (Some(venue), None, None),
            Scope::Tenant { tenant } => (None, Some(tenant), None),
            Scope::Market { tenant, instrument } => (None, Some(tenant), Some(instrument)),
        };
        let mut tx = self.pool.begin().await?;
        let id = query_scalar("SELECT id FROM tenant WHERE name = $1").bind(tenant);
        let tenant: Option<i32> = id.fetch_optional(&mut *tx).await?;
        let statement = |sql| query(sql).bind(venue).bind(tenant).bind(instrument);
        let (statement, verb) = if halted {
            (statement(HALT).bind(reason), Verb::Halt)
        } else {
            (statement(RESUME), Verb::Resume)
        };
        statement.execute(&mut *tx).await?;
        let line = Line::new(by, verb, text(scope)).because(reason);
        Line { tenant: tenant.map(TenantId), ..line }.write(&mut tx).await?;
        crate::commit(tx).await
    }
}
