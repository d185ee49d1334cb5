//! Operators, and the record of what they did.

use domain::{Ref, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Read,
    /// Fundings and transfers, and nothing else.
    Fund,
    /// Reference prices, and nothing else.
    Prices,
    /// All of the above, and everything that an operator on call does.
    Act,
    /// `act`, and tenants and keys.
    Admin,
}

impl Role {
    pub fn includes(self, other: Self) -> bool {
        self == other || self == Self::Admin || (self == Self::Act && other != Self::Admin)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Operator {
    pub name: String,
    pub role: Role,
    /// Null is every tenant, and the venues too.
    pub tenants: Option<Vec<String>>,
}

impl Operator {
    /// One who may do everything.
    pub fn unlimited(name: &str) -> Self {
        Self { name: name.into(), role: Role::Admin, tenants: None }
    }

    pub fn serves(&self, tenant: &str) -> bool {
        self.tenants.as_ref().is_none_or(|tenants| tenants.iter().any(|name| name == tenant))
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verb {
    CreateOperator,
    ChangeOperator,
    IssueToken,
    RevokeToken,
    Fund,
    Requery,
    Assign,
    Comment,
    Propose,
    Approve,
    Decline,
    Resolve,
    Halt,
    Resume,
    Cancel,
    RecordGate,
    AcceptRisk,
    Erase,
    SetNumbers,
    Transfer,
    ChangeVenue,
    RetireVenue,
    ChangeTenant,
    CreateKey,
    RevokeKey,
    WithdrawRisk,
    Recover,
}

/// One line of the append-only record.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Action {
    pub id: i64,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub operator: String,
    pub verb: Verb,
    pub tenant: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    pub incident: Option<i64>,
    /// What was acted on, beyond the tenant, ref and incident.
    pub subject: String,
    /// Why, in the operator's words.
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ActionFilter {
    /// The halts and resumes of the tenant's venues are included.
    pub tenant: Option<String>,
    pub operator: Option<String>,
    pub verb: Option<Verb>,
    /// A date or a time. One with no zone is in UTC.
    pub from: Option<String>,
    /// Not included.
    pub to: Option<String>,
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    pub incident: Option<i64>,
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Actions {
    /// Newest first.
    pub actions: Vec<Action>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SignInLink {
    /// Under the console's address. It signs one browser in, once.
    pub path: String,
    pub expires_in_seconds: u64,
}
