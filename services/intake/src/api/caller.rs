//! Who is calling, and what the path names. The key is checked before the body is read.

use super::stored;
use crate::Intake;
use axum::extract::FromRequestParts;
use axum::http::{Uri, request::Parts};
use domain::{AccountKey, Catalog, IntentId, Tenant, check_account};
use percent_encoding::percent_decode_str;
use protocol::problem::{Problem, ProblemCode};
use runtime::http::{ApiError, bearer};
use std::borrow::Cow;
use std::sync::Arc;
use store::ApiKey;

pub struct Caller {
    catalog: Arc<Catalog>,
    key: ApiKey,
}

impl FromRequestParts<Arc<Intake>> for Caller {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, intake: &Arc<Intake>) -> Result<Self, ApiError> {
        let unauthorized = || {
            Problem::new(ProblemCode::Unauthorized, "Send a valid API key as `Authorization: Bearer KEY`.")
        };
        let secret = bearer(&parts.headers).ok_or_else(unauthorized)?;
        let known = || intake.store.api_key(secret).map(|(key, catalog)| Self { catalog, key });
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
        Ok(known().ok_or_else(unauthorized)?)
    }
}

impl Caller {
    pub fn tenant(&self) -> &Tenant {
        self.catalog.tenant(self.key.tenant).expect("it was there when the key was checked")
    }

    pub fn trader(&self) -> Result<&Tenant, Problem> {
        let forbidden = || Problem::new(ProblemCode::Forbidden, "This API key may only read.");
        self.key.can_trade.then(|| self.tenant()).ok_or_else(forbidden)
    }

    pub fn account(&self, name: &str) -> Result<AccountKey, Problem> {
        check_account(name).map_err(|error| Problem::invalid("account", error))?;
        Ok(self.tenant().salt.account(name))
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
