//! Erasure on request.

use super::actions::NewAction;
use crate::retention::{Clock, erase};
use crate::rows::{column, intent_key, uuid};
use crate::{Result, Store};
use domain::{IntentId, Namespace, Tenant};
use protocol::operator::{Erased, Verb};
use sqlx::{query, query_file_scalar, query_scalar, raw_sql};

pub enum Subject<'a> {
    /// With every intent that names it.
    Intent(Namespace<'a>, &'a IntentId),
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
        let as_json = |name: &str| serde_json::Value::from(name).to_string();
        let (what, key, find) = match subject {
            Subject::Intent(ids, id) => {
                let (key, account) = (uuid(ids.key_of(id).reference.0), ids.account.map(|it| uuid(it.0)));
                (
                    "intent",
                    key,
                    query_file_scalar!(
                        "sql/intents_naming.sql",
                        tenant.id.0,
                        key,
                        as_json(id.expose()),
                        account
                    ),
                )
            }
            Subject::Account(name) => {
                let key = uuid(tenant.salt.account(name).0);
                (
                    "account",
                    key,
                    query_file_scalar!("sql/begin_account_erasure.sql", tenant.id.0, key, as_json(name)),
                )
            }
        };

        let mut tx = self.pool.begin().await?;
        // Nothing indexes the ids inside payloads, so this can read all of the tenant's intents.
        raw_sql("SET LOCAL statement_timeout = '10min'").execute(&mut *tx).await?;
        let found = find.fetch_all(&mut *tx).await?;
        // Removing either would leave the account unprotected, so they keep its name until they end.
        let guards = query_scalar!(
            r#"SELECT (SELECT count(*) FROM dead_mans_switch WHERE (tenant_id, account_key) = ($1, $2))
                 + (SELECT count(*) FROM halt WHERE (tenant_id, account_key) = ($1, $2)) AS "count!""#,
            tenant.id.0,
            key,
        );
        let guards = guards.fetch_one(&mut *tx).await?.unsigned_abs();
        let action = NewAction::new(by, Verb::Erase, format!("{what} {}", key.simple())).because(reason);
        action.of(tenant.id).write(&mut tx).await?;
        crate::commit(tx).await?;

        let mut erased = 0;
        for refs in found.chunks(1_000) {
            let intents = column(refs, |it| (intent_key(tenant.id.0, *it), None));
            erased += erase(&mut *self.pool.acquire().await?, &intents, Clock::PersonalData).await?;
        }
        // An order that filled meanwhile has stored its account's name again.
        query!("DELETE FROM account WHERE (account_key, tenant_id) = ($1, $2)", key, tenant.id.0)
            .execute(&self.pool)
            .await?;
        Ok(Erased { erased, kept: found.len() as u64 - erased + guards })
    }
}
