//! Who is calling, what they may reach, and what the path names. The key is checked before the body is read.

use super::stored;
use crate::Intake;
use axum::extract::FromRequestParts;
use axum::http::{Uri, request::Parts};
use domain::{AccountId, AccountKey, Actor, Catalog, IdScope, IntentId, Namespace, Tenant, check_account};
use percent_encoding::percent_decode_str;
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, bearer, query};
use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;
use store::{ApiKey, KeyDigest};

pub struct Caller {
    catalog: Arc<Catalog>,
    key: ApiKey,
    digest: KeyDigest,
}

impl FromRequestParts<Arc<Intake>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, intake: &Arc<Intake>) -> Result<Self, ApiError> {
        let unauthorized = || {
            Problem::new(ProblemCode::Unauthorized, "Send a valid API key as `Authorization: Bearer KEY`.")
        };
        let digest = KeyDigest::of(bearer(&parts.headers).ok_or_else(unauthorized)?);
        let known = || intake.store.api_key(digest).map(|(key, catalog)| Self { catalog, key, digest });
        if let Some(caller) = known() {
            return Ok(caller);
        }
        // The key may be brand new. One look at a time, so that wrong keys cannot take the whole pool.
        let arrived = std::time::Instant::now();
        let mut looked_at = intake.looked_for_keys_at.lock().await;
        if *looked_at < arrived {
            if !intake.has_database.load(std::sync::atomic::Ordering::Relaxed) {
                return Err(super::unavailable().into());
            }
            let started = std::time::Instant::now();
            stored(intake.store.refresh_venues()).await?;
            *looked_at = started;
        }
        drop(looked_at);
        let caller = known().ok_or_else(unauthorized)?;
        // A new key often follows a change to its tenant, such as to the `id_scope` that lets it trade.
        stored(intake.store.catalog_for(caller.key.tenant)).await?;
        Ok(known().ok_or_else(unauthorized)?)
    }
}

impl Caller {
    pub fn tenant(&self) -> &Tenant {
        self.catalog.tenant(self.key.tenant).expect("it was there when the key was checked")
    }

    pub fn trader(&self) -> Result<&Tenant, Problem> {
        let forbidden = || Problem::new(ProblemCode::Forbidden, "This API key may only read.");
        // Where ids belong to the tenant, an account that could submit could probe and use up the ids of others.
        let is_confined = self.key.account.is_none() || self.tenant().id_scope == IdScope::Account;
        (self.key.can_trade && is_confined).then(|| self.tenant()).ok_or_else(forbidden)
    }

    pub fn actor(&self) -> Actor {
        Actor::Key(self.key.id)
    }

    /// `None` for a key of the whole tenant.
    pub fn own_account(&self) -> Option<AccountId> {
        self.key.account.map(|key| AccountId { key, tenant: self.key.tenant })
    }

    /// Every account that a request names passes through here.
    pub fn account(&self, name: &str) -> Result<AccountKey, Problem> {
        check_account(name).map_err(|error| Problem::invalid("account", error))?;
        let named = self.tenant().salt.account(name);
        match self.key.account {
            Some(own) if own != named => {
                Err(Problem::new(ProblemCode::Forbidden, "This API key is for another account."))
            }
            _ => Ok(named),
        }
    }

    /// `None` stands for all of the tenant's accounts.
    pub fn account_or_own(&self, name: Option<&str>) -> Result<Option<AccountKey>, Problem> {
        Ok(name.map(|name| self.account(name)).transpose()?.or(self.key.account))
    }

    /// Like [`Self::account_or_own`].
    pub fn account_in_query(&self, uri: &Uri) -> Result<Option<AccountKey>, ApiError> {
        #[derive(Default, serde::Deserialize)]
        #[serde(default)]
        struct Named {
            account: String,
        }
        let Named { account } = query(uri)?;
        Ok(self.account_or_own(super::listing::given(&account))?)
    }

    /// Where the ids of a request about `account` are looked up.
    pub fn namespace(&self, account: Option<AccountKey>) -> Result<Namespace<'_>, Problem> {
        let missing = || {
            Problem::invalid("account", "is required, because this tenant's intent ids belong to accounts")
        };
        self.tenant().namespace(account).ok_or_else(missing)
    }

    /// Whether its key has been neither revoked nor expired since.
    pub fn is_valid(&self, intake: &Intake) -> bool {
        intake.store.api_key(self.digest).is_some()
    }

    /// Returns once that is no longer so.
    pub async fn outlive_key(&self, intake: &Intake) {
        let mut changes = intake.catalog_changed.subscribe();
        while self.is_valid(intake) {
            let left = self.key.expires_at.map(|at| (at - chrono::Utc::now()).to_std().unwrap_or_default());
            tokio::time::timeout(left.unwrap_or(Duration::MAX), changes.changed()).await.ok();
        }
    }
}

/// The name in `/v1/COLLECTION/NAME`.
pub fn named_in_path<'a>(uri: &'a Uri, field: &str) -> Result<Cow<'a, str>, Problem> {
    let segment = uri.path().split('/').nth(3).unwrap_or_default();
    percent_decode_str(segment)
        .decode_utf8()
        .map_err(|_| Problem::invalid(field, "must be percent-encoded UTF-8"))
}

pub fn intent_id_in_path(uri: &Uri) -> Result<IntentId, Problem> {
    named_in_path(uri, "intent_id")?.parse().map_err(|error| Problem::invalid("intent_id", error))
}
