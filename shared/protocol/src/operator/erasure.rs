//! Erasure of personal data on request.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Give `intent_id` or `account`. If the tenant's `id_scope` is `account`, an `intent_id` needs its `account` too.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Erasure {
    /// This intent, and those that name it.
    pub intent_id: Option<String>,
    /// Every intent of this account.
    pub account: Option<String>,
    /// It goes into the record of actions, which is never erased.
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Erased {
    pub erased: u64,
    /// Intents that are still unsettled or open, and the account's dead man's switches and halt.
    pub kept: u64,
}
