//! Erasure on request.

use super::actions::Line;
use crate::retention::{Clock, erase};
use crate::rows::{Columns, uuid};
use crate::{Result, Store};
use domain::{IntentId, Tenant};
use protocol::operator::{Erased, Verb};
use sqlx::{query, raw_sql};

pub enum Subject<'a> {
    /// With every intent that names it.
    Intent(&'a IntentId),
    Account(&'a str),
}

impl Store {
    /// What is unsettled or open is kept. Asking again is safe, and finishes an erasure that was cut short.
    pub async fn erase(
        &self,
        by: &str,
        tenant: &Tenant,
        subject: Subject<'_>,
        reason: &str,
    ) -> Result<Erased> {
        const NAMING: &str = r#"
            SELECT tenant_id, ref FROM intent WHERE tenant_id = $1 AND NOT erased
              AND (ref = $2 OR strpos(payload, '"target":' || $3) > 0 OR strpos(payload, '"replaces":' || $3) > 0)"#;
        const OF_ACCOUNT: &str = "
            WITH incidents AS (
                UPDATE incident SET evidence = without_names(evidence)
                WHERE coalesce(tenant_id, $1) = $1 AND (strpos(evidence, $3) > 0
                    -- A venue may write a name that is all digits as a number.
                    OR $3 ~ '^\"[0-9]+\"$' AND strpos(evidence, btrim($3, '\"')) > 0))
            SELECT tenant_id, ref FROM intent WHERE account_key = $2 AND tenant_id + 0 = $1 AND account IS NOT NULL";
        let (sql, key, name, what) = match subject {
            Subject::Intent(id) => (NAMING, tenant.salt.reference(id).0, id.expose(), "intent"),
            Subject::Account(name) => (OF_ACCOUNT, tenant.salt.account(name).0, name, "account"),
        };

        let mut tx = self.pool.begin().await?;
        // Nothing indexes the ids inside payloads, so this can read all of the tenant's intents.
        raw_sql("SET LOCAL statement_timeout = '10min'").execute(&mut *tx).await?;
        let find =
            query(sql).bind(tenant.id.0).bind(uuid(key)).bind(serde_json::Value::from(name).to_string());
        let found = find.fetch_all(&mut *tx).await?;
        let line = Line::new(by, Verb::Erase, format!("{what} {}", uuid(key).simple())).because(reason);
        Line { tenant: Some(tenant.id), ..line }.write(&mut tx).await?;
        crate::commit(tx).await?;

        let mut erased = 0;
        for rows in found.chunks(1_000) {
            let intents =
                rows.iter().map(|row| Ok((Columns::of(row).key()?, None))).collect::<Result<Vec<_>>>()?;
            erased += erase(&mut *self.pool.acquire().await?, &intents, Clock::PersonalData).await?;
        }
        Ok(Erased { erased, kept: found.len() as u64 - erased })
    }
}
