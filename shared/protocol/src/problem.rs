//! Errors of every HTTP interface, as RFC 9457 problem documents.

use domain::State;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Stable: programs match on these, never on the wording.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProblemCode {
    InvalidRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    RequestTimeout,
    PayloadConflict,
    Conflict,
    Halted,
    IntentExpired,
    MovementsExpired,
    TooLarge,
    UnsupportedEncoding,
    InsufficientFunds,
    RateLimited,
    Overloaded,
    NotImplemented,
    Unavailable,
    Recovering,
}

impl ProblemCode {
    fn status_and_title(self) -> (u16, &'static str) {
        match self {
            Self::InvalidRequest => (400, "Invalid request"),
            Self::Unauthorized => (401, "Unauthorized"),
            Self::Forbidden => (403, "Forbidden"),
            Self::NotFound => (404, "Not found"),
            Self::MethodNotAllowed => (405, "Method not allowed"),
            Self::RequestTimeout => (408, "Request timeout"),
            Self::PayloadConflict => (409, "The id is bound to other content"),
            Self::Conflict => (409, "Conflict"),
            Self::Halted => (409, "The account is halted"),
            Self::IntentExpired => (410, "The intent's details have passed retention"),
            Self::MovementsExpired => (410, "The movements of that time are no longer kept"),
            Self::TooLarge => (413, "Request too large"),
            Self::UnsupportedEncoding => (415, "Unsupported content encoding"),
            Self::InsufficientFunds => (422, "Insufficient funds"),
            Self::RateLimited => (429, "Rate limit reached"),
            Self::Overloaded => (429, "Overloaded"),
            Self::NotImplemented => (501, "Not implemented"),
            Self::Unavailable => (503, "Unavailable"),
            Self::Recovering => (503, "Recovering"),
        }
    }
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    pub code: ProblemCode,
    pub detail: String,
    /// The fields at fault or, in a `payload_conflict`, those that differ.
    pub fields: Option<Vec<String>>,
    /// In an `intent_expired`, the outcome.
    pub state: Option<State>,
}

impl Problem {
    pub fn new(code: ProblemCode, detail: impl Into<String>) -> Self {
        let (status, title) = code.status_and_title();
        let kind = format!("urn:intent-ledger:problem:{code}");
        Self { kind, title: title.into(), status, code, detail: detail.into(), fields: None, state: None }
    }

    /// A 400 about one field.
    pub fn invalid(field: &str, complaint: impl std::fmt::Display) -> Self {
        let problem = Self::new(ProblemCode::InvalidRequest, format!("`{field}` {complaint}"));
        Self { fields: Some(vec![field.into()]), ..problem }
    }
}

impl From<domain::InvalidSubmission> for Problem {
    fn from(invalid: domain::InvalidSubmission) -> Self {
        let problem = Self::new(ProblemCode::InvalidRequest, invalid.message);
        Self { fields: invalid.field.map(|field| vec![field]), ..problem }
    }
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({})", self.detail, self.code)
    }
}

impl std::error::Error for Problem {}
