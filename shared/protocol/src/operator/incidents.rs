//! Incidents, open and resolved.

use super::Adjustment;
use domain::{AccountKey, Decimal, IncidentKind, Ref, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct IncidentReport {
    pub id: i64,
    pub kind: IncidentKind,
    pub venue: Option<String>,
    /// Null if it concerns a whole venue, or the ledger.
    pub tenant: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    pub detail: String,
    /// What the venue sent. A listing has only its first 4,000 characters.
    pub evidence: Option<String>,
    #[schema(value_type = String, format = DateTime)]
    pub opened_at: Timestamp,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub resolved_at: Option<Timestamp>,
    pub resolved_by: Option<String>,
    pub resolution: Option<String>,
}

impl IncidentReport {
    /// If it is about a position: the tenant, and the adjustment that would close the difference.
    pub fn adjustment(&self) -> Option<(&str, Adjustment)> {
        #[derive(Deserialize)]
        struct Gap {
            account_key: AccountKey,
            instrument: String,
            difference: Decimal,
        }
        let evidence = self.evidence.as_ref().filter(|_| self.kind == IncidentKind::PositionMismatch)?;
        let Gap { account_key, instrument, difference: quantity } = serde_json::from_str(evidence).ok()?;
        let (account_key, incident) = (Some(account_key), Some(self.id));
        let adjustment = Adjustment { account_key, instrument, quantity, incident, ..Adjustment::default() };
        Some((self.tenant.as_ref()?, adjustment))
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IncidentStatus {
    #[default]
    Open,
    Resolved,
    All,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct IncidentFilter {
    /// The default is `open`.
    pub status: Option<IncidentStatus>,
    pub kind: Option<IncidentKind>,
    pub tenant: Option<String>,
    pub venue: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Incidents {
    /// Newest first.
    pub incidents: Vec<IncidentReport>,
    /// On all pages.
    pub total: u64,
    pub next_cursor: Option<String>,
}
