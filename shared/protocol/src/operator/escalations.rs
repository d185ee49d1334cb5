//! The escalation queue, and work on many of its entries at once.

use super::IntentSummary;
use domain::{Kind, Ref, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

/// The most escalations that one action takes.
pub const MAX_SELECTED: u32 = 20_000;
/// As an `assignee`, it matches the escalations that have none. No operator can have this name.
pub const NOBODY: &str = "(nobody)";

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EscalationFilter {
    pub tenant: Option<String>,
    pub venue: Option<String>,
    pub kind: Option<Kind>,
    /// An operator's name, or `(nobody)`.
    pub assignee: Option<String>,
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Escalations {
    /// Cancels first, and then in the order of their receipts.
    pub escalations: Vec<IntentSummary>,
    /// On all pages.
    pub total: u64,
    pub next_cursor: Option<String>,
}

/// Escalations to work on: give either `refs` or `"all": true`. The other fields narrow either.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// Those that are no longer in the queue are passed over.
    pub refs: Option<Vec<Ref>>,
    pub all: bool,
    pub tenant: Option<String>,
    pub venue: Option<String>,
    pub kind: Option<Kind>,
    /// An operator's name, or `(nobody)`.
    pub assignee: Option<String>,
    /// Leaves out what entered the queue later, such as after the venue gave its answer.
    #[schema(value_type = Option<String>, format = DateTime)]
    pub escalated_by: Option<Timestamp>,
}

impl From<EscalationFilter> for Selection {
    fn from(EscalationFilter { tenant, venue, kind, assignee, .. }: EscalationFilter) -> Self {
        Self { refs: None, all: true, tenant, venue, kind, assignee, escalated_by: None }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkAssignment {
    pub select: Selection,
    /// Null leaves them to nobody.
    pub assignee: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkRequery {
    pub select: Selection,
    #[serde(default)]
    pub reason: String,
}

/// The venue has none of these intents, and will refuse each for ever. They must all be at one venue.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkFence {
    pub select: Selection,
    /// Who at the venue said it, when, and where a second operator can check.
    pub evidence: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct BulkResult {
    /// How many escalations were acted on.
    pub count: u64,
}
