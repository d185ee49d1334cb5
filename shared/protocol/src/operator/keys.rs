//! A tenant's API keys.

use domain::{AccountKey, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewKey {
    /// What the key is for. It is kept for ever, so it should not name a customer.
    #[schema(max_length = 500)]
    pub label: String,
    /// The key can read, and cannot submit or abandon.
    #[serde(deserialize_with = "domain::null_as_default")]
    pub read_only: bool,
    /// The key reaches only this account. Unless it is read-only, the tenant's `id_scope` must be `account`.
    pub account: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct CreatedKey {
    pub id: i32,
    /// The secret. It cannot be shown again.
    pub key: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Key {
    pub id: i32,
    pub label: String,
    pub read_only: bool,
    /// Null for a key of the whole tenant, and if the name is erased.
    pub account: Option<String>,
    /// Null for a key of the whole tenant.
    pub account_key: Option<AccountKey>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub expires_at: Option<Timestamp>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub revoked_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct KeyFilter {
    /// Only the keys for this account.
    pub account: Option<String>,
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Keys {
    /// Oldest first, revoked and expired ones included.
    pub keys: Vec<Key>,
    pub next_cursor: Option<String>,
}
