//! API keys. Only their digests are kept.

use crate::catalog::digest;
use crate::{ApiKey, Result, Store};
use domain::{TenantId, Timestamp};
use sqlx::{query, query_as, query_scalar};

pub struct KeyListing {
    pub id: i32,
    pub label: String,
    pub can_trade: bool,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

/// The prefix lets people and secret scanners tell what it opens.
pub fn new_secret(prefix: &str) -> String {
    format!("{prefix}_{}", hex::encode(rand::random::<[u8; 24]>()))
}

impl Store {
    /// The new key's id, or `None` if the secret is known already. A revoked key stays revoked.
    pub async fn add_api_key(&self, secret: &str, key: ApiKey, label: &str) -> Result<Option<i32>> {
        let insert = query_scalar!(
            "INSERT INTO api_key (digest, tenant_id, can_trade, label) VALUES ($1, $2, $3, $4)
             ON CONFLICT (digest) DO NOTHING RETURNING id",
            &digest(secret),
            key.tenant.0,
            key.can_trade,
            label,
        );
        Ok(insert.fetch_optional(&self.pool).await?)
    }

    pub async fn api_keys(&self, tenant: TenantId) -> Result<Vec<KeyListing>> {
        let keys = query_as!(
            KeyListing,
            "SELECT id, label, can_trade, created_at, revoked_at FROM api_key WHERE tenant_id = $1 ORDER BY id",
            tenant.0
        );
        Ok(keys.fetch_all(&self.pool).await?)
    }

    /// False if the tenant has no such key.
    pub async fn revoke_api_key(&self, tenant: TenantId, id: i32) -> Result<bool> {
        let revoke = query!(
            "UPDATE api_key SET revoked_at = coalesce(revoked_at, now()) WHERE (tenant_id, id) = ($1, $2)",
            tenant.0,
            id
        );
        Ok(revoke.execute(&self.pool).await?.rows_affected() == 1)
    }
}
