//! Changes that take two operators: one proposes, with evidence, and another approves.

use super::{Effect, IntentSummary};
use domain::{AccountKey, Decimal, Record, Ref, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use std::fmt;
use utoipa::{IntoParams, ToSchema};

/// What the venue said out of band: either `record` or `fence`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Attestation {
    /// A field that a record does not have is refused.
    #[serde(default, deserialize_with = "typed_record")]
    pub record: Option<Box<Record>>,
    /// The venue does not have the intent, and will refuse it for ever.
    #[serde(default)]
    pub fence: bool,
    /// Who at the venue said it, when, and where a second operator can check.
    pub evidence: String,
    /// Takes a record that was refused for its unusual figures, such as an overfill. The approver is warned.
    #[serde(default)]
    pub confirm_unusual: bool,
}

fn typed_record<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Option<Box<Record>>, D::Error> {
    let record = Option::<Box<RawValue>>::deserialize(json)?.map(|text| Record::parse_typed(text.get()));
    Ok(record.transpose().map_err(serde::de::Error::custom)?.map(Box::new))
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Proposed {
    /// The account's key stands in for its name, so that erasure need not touch a proposal.
    Record {
        record: Box<Record>,
    },
    Fence,
    Adjustment {
        account_key: AccountKey,
        instrument: String,
        quantity: Decimal,
        balances: BTreeMap<String, Decimal>,
    },
}

impl fmt::Display for Proposed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Record { record } => write!(f, "record: {}, version {}", record.status, record.version),
            Self::Fence => f.write_str("fence"),
            Self::Adjustment { instrument, quantity, balances, .. } => {
                write!(f, "adjustment: {quantity} {instrument}")?;
                balances.iter().try_for_each(|(asset, amount)| write!(f, ", {amount} {asset}"))
            }
        }
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ProposalStatus {
    Pending,
    Approved,
    Declined,
    /// All of its intents moved on, or its incident was resolved, before anyone decided.
    Overtaken,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Proposal {
    pub id: i64,
    /// Null if it fences intents of several tenants.
    pub tenant: Option<String>,
    /// Set if it is about exactly one intent.
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    /// How many intents it is about. `GET /v1/proposals/{id}/intents` lists them.
    pub intents: u32,
    pub incident: Option<i64>,
    pub change: Proposed,
    /// Set while it is pending.
    pub effect: Option<Effect>,
    pub evidence: String,
    pub proposed_by: String,
    #[schema(value_type = String, format = DateTime)]
    pub proposed_at: Timestamp,
    pub status: ProposalStatus,
    pub decided_by: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub decided_at: Option<Timestamp>,
    /// The words of whoever decided.
    pub note: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ProposalFilter {
    pub tenant: Option<String>,
    pub status: Option<ProposalStatus>,
    #[serde(rename = "ref")]
    pub reference: Option<Ref>,
    pub incident: Option<i64>,
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Proposals {
    /// Newest first.
    pub proposals: Vec<Proposal>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct PageFilter {
    pub cursor: Option<String>,
    #[param(minimum = 1, maximum = 1000)]
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ProposedIntents {
    /// As they are now. An approval passes over those that have moved on.
    pub intents: Vec<IntentSummary>,
    pub next_cursor: Option<String>,
}
