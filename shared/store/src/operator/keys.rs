//! API keys. Only their digests are kept.

use super::actions::NewAction;
use super::{ActionError, ActionResult, Page};
use crate::catalog::digest;
use crate::rows::{account_key, uuid};
use crate::{Result, Store};
use chrono::{Datelike, Utc};
use domain::{AccountKey, IdScope, Tenant, TenantId, Timestamp, check_account};
use protocol::operator::{CreatedKey, Key, Keys, NewKey, Verb};
use protocol::problem::Problem;
use sqlx::{query, query_file, query_scalar};

/// The prefix lets people and secret scanners tell what it opens.
pub fn new_secret(prefix: &str) -> String {
    format!("{prefix}_{}", hex::encode(rand::random::<[u8; 24]>()))
}

/// Words for the record of actions. It refuses a time that has passed.
pub(super) fn describe_expiry(expires_at: Option<Timestamp>) -> ActionResult<String> {
    match expires_at {
        Some(at) if at <= Utc::now() || at.year() > 9999 => {
            Err(Problem::invalid("expires_at", "must be in the future, and before the year 10000").into())
        }
        Some(at) => Ok(format!(", until {at}")),
        None => Ok(String::new()),
    }
}

impl Store {
    /// With a `preset` secret it can be repeated, and a key that was revoked stays so.
    pub async fn create_key(
        &self,
        by: &str,
        tenant: &Tenant,
        key: &NewKey,
        preset: Option<&str>,
    ) -> ActionResult<CreatedKey> {
        let NewKey { label, read_only, account, expires_at } = key;
        let (label, until) = (label.trim(), describe_expiry(*expires_at)?);
        if !label.is_empty() {
            setup::values::one_line(label).map_err(|complaint| Problem::invalid("label", complaint))?;
        }
        if let Some(name) = account {
            check_account(name).map_err(|error| Problem::invalid("account", error))?;
            if !read_only && tenant.id_scope == IdScope::Tenant {
                let complaint = "needs `read_only` here: the tenant's `id_scope` is `tenant`, so an account that could \
                                 submit could also learn of other accounts' ids, and use them up";
                return Err(Problem::invalid("account", complaint).into());
            }
        }
        let account_key = account.as_ref().map(|name| tenant.salt.account(name));
        let secret = preset.map_or_else(|| new_secret("ilk"), Into::into);

        let mut tx = self.pool.begin().await?;
        let row = query_file!(
            "sql/insert_key.sql",
            &digest(&secret),
            tenant.id.0,
            !read_only,
            label,
            account_key.map(|key| uuid(key.0)),
            account.as_deref(),
            *expires_at,
        )
        .fetch_one(&mut *tx)
        .await?;
        if row.is_new {
            let access = if *read_only { "read" } else { "trade for" };
            let whom = account_key.map_or("every account".into(), |key| format!("account {key}"));
            let subject = format!("key {}, which may {access} {whom}{until}", row.id);
            NewAction::new(by, Verb::CreateKey, subject).of(tenant.id).write(&mut tx).await?;
        }
        crate::commit(tx).await?;
        Ok(CreatedKey { id: row.id, key: secret })
    }

    pub async fn keys(&self, tenant: TenantId, account: Option<AccountKey>, page: Page) -> Result<Keys> {
        let mut rows = query!(
            r#"SELECT id, label, can_trade, account_key, created_at, expires_at, revoked_at,
                 (SELECT name FROM account a WHERE (a.account_key, a.tenant_id) = (k.account_key, k.tenant_id)) AS account
               FROM api_key k WHERE tenant_id = $1 AND ($2::uuid IS NULL OR account_key = $2) AND id > $3::bigint
               ORDER BY id LIMIT $4"#,
            tenant.0,
            account.map(|key| uuid(key.0)),
            page.cursor.unwrap_or(0),
            page.rows(),
        )
        .fetch_all(&self.pool)
        .await?;
        let next_cursor = page.cut(&mut rows, |row| row.id.into());
        let keys = rows.into_iter().map(|row| Key {
            id: row.id,
            label: row.label,
            read_only: !row.can_trade,
            account: row.account,
            account_key: row.account_key.map(account_key),
            created_at: row.created_at,
            expires_at: row.expires_at,
            revoked_at: row.revoked_at,
        });
        Ok(Keys { keys: keys.collect(), next_cursor })
    }

    /// Revoking a key again changes nothing.
    pub async fn revoke_key(&self, by: &str, tenant: TenantId, id: i32) -> ActionResult<Key> {
        let mut tx = self.pool.begin().await?;
        let is_revoked = query_scalar!(
            r#"SELECT revoked_at IS NOT NULL AS "is_revoked!" FROM api_key WHERE (tenant_id, id) = ($1, $2) FOR UPDATE"#,
            tenant.0,
            id,
        );
        let no_such_key = || ActionError::no_such("key");
        if !is_revoked.fetch_optional(&mut *tx).await?.ok_or_else(no_such_key)? {
            query!("UPDATE api_key SET revoked_at = now() WHERE id = $1", id).execute(&mut *tx).await?;
            NewAction::new(by, Verb::RevokeKey, format!("key {id}")).of(tenant).write(&mut tx).await?;
        }
        crate::commit(tx).await?;
        let just_this = Page { cursor: Some(i64::from(id) - 1), limit: 1 };
        self.keys(tenant, None, just_this).await?.keys.pop().ok_or_else(no_such_key)
    }
}
