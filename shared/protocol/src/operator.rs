//! The operator API's requests and replies.

use crate::client::Balance;
use domain::{Decimal, Ref, Timestamp};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::value::RawValue;
use utoipa::ToSchema;

pub const MAX_BODY_BYTES: usize = 256 << 10;
/// On each side of the point.
pub const MAX_AMOUNT_DIGITS: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Read,
    Act,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Operator {
    pub name: String,
    pub role: Role,
    /// Null is every tenant, and the venues too.
    pub tenants: Option<Vec<String>>,
}

impl Operator {
    /// One who may act on everything.
    pub fn unlimited(name: &str) -> Self {
        Self { name: name.into(), role: Role::Act, tenants: None }
    }

    pub fn serves(&self, tenant: &str) -> bool {
        self.tenants.as_ref().is_none_or(|tenants| tenants.iter().any(|name| name == tenant))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Funding {
    /// Repeating a funding under the same id moves no more money.
    pub funding_id: String,
    pub account: String,
    pub asset: String,
    /// A string or a number. A negative amount is a withdrawal.
    #[serde(deserialize_with = "amount")]
    pub amount: Decimal,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Funded {
    pub funding_id: String,
    pub account: String,
    pub asset: String,
    pub amount: Decimal,
    /// It had been booked before.
    pub replayed: bool,
    /// As it stands now.
    pub balance: Balance,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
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
}
domain::wire_names!(Role, Verb);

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

/// Reads a string or a number, never through a float.
fn amount<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Decimal, D::Error> {
    let raw = Box::<RawValue>::deserialize(deserializer)?;
    Decimal::from_json(&raw, MAX_AMOUNT_DIGITS)
        .map_err(|error| de::Error::custom(format!("an amount {error}")))
}
