//! Incidents, open and resolved.

use super::{Adjustment, IntentSummary};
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
    /// Set while it is the open incident of a position.
    pub position: Option<PositionGap>,
    /// Its section of the runbook, as Markdown. A listing leaves out this and `orders`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub runbook: Option<String>,
    /// The first 50 that it may affect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub orders: Vec<IntentSummary>,
}

/// Both sides of a position, as the latest audit that could compare it found them.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PositionGap {
    pub account_key: AccountKey,
    /// Null if the name is unknown or erased.
    pub account: Option<String>,
    pub instrument: String,
    pub at_venue: Decimal,
    pub in_ledger: Decimal,
    #[schema(value_type = String, format = DateTime)]
    pub compared_at: Timestamp,
    /// It differs from `in_ledger` if the position has moved since.
    pub in_ledger_now: Decimal,
}

impl PositionGap {
    pub fn difference(&self) -> Decimal {
        &self.at_venue - &self.in_ledger
    }

    /// Why the position cannot be adjusted by this quantity just now.
    pub fn obstacle_to(&self, quantity: &Decimal) -> Option<String> {
        let Self { at_venue, in_ledger, in_ledger_now, .. } = self;
        if in_ledger_now != in_ledger {
            Some(format!(
                "the ledger's position has moved from {in_ledger} to {in_ledger_now} since the last audit, so wait \
                 for the next; freeze the account if it keeps trading"
            ))
        } else if at_venue == in_ledger {
            Some(format!("the difference has gone: the venue and the ledger both have {at_venue}"))
        } else {
            let difference = self.difference();
            (*quantity != difference).then(|| {
                format!("the venue has {at_venue} and the ledger {in_ledger}, a difference of {difference} and not {quantity}")
            })
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Resolution {
    /// `note` is another name for it.
    #[serde(alias = "note")]
    pub reason: String,
    /// For a position, the difference that you saw. Resolving accepts the present one, so it is a 409 if they differ.
    pub difference: Option<Decimal>,
}

impl IncidentReport {
    /// If it is about a position: the tenant, and the adjustment that would close the difference.
    pub fn adjustment(&self) -> Option<(&str, Adjustment)> {
        let gap = self.position.as_ref()?;
        let adjustment = Adjustment {
            account_key: Some(gap.account_key),
            instrument: gap.instrument.clone(),
            quantity: gap.difference(),
            incident: Some(self.id),
            ..Adjustment::default()
        };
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
