//! Something that a person must look at, although the ledger has already taken the safe course.

use crate::{IntentKey, Ref, TenantId};
use serde::{Deserialize, Serialize};
use std::fmt::Display;
use utoipa::ToSchema;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IncidentKind {
    VerdictOverruled,
    OrderAdopted,
    RecordConflict,
    RecordUnreadable,
    FeedGap,
    PositionMismatch,
    JournalChanged,
    HistoryLost,
    GenerationVoid,
    RetiredOutOfSync,
    SequenceMismatch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Incident {
    pub kind: IncidentKind,
    /// The same however often the fault is seen, so that one cause opens one incident.
    pub cause: String,
    pub venue: Option<String>,
    pub tenant: Option<TenantId>,
    pub reference: Option<Ref>,
    pub detail: String,
    /// What the venue sent, whole.
    pub evidence: Option<String>,
}

impl Incident {
    pub fn at_venue(kind: IncidentKind, venue: &str, cause: impl Display, detail: impl Into<String>) -> Self {
        Self {
            kind,
            cause: format!("{venue}/{cause}"),
            venue: Some(venue.into()),
            tenant: None,
            reference: None,
            detail: detail.into(),
            evidence: None,
        }
    }

    pub fn about(self, intent: IntentKey) -> Self {
        Self {
            cause: format!("{}/{}/{}", self.cause, intent.tenant.0, intent.reference),
            tenant: Some(intent.tenant),
            reference: Some(intent.reference),
            ..self
        }
    }

    pub fn with_evidence(self, evidence: impl Into<String>) -> Self {
        Self { evidence: Some(evidence.into()), ..self }
    }
}
