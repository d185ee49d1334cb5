//! What clients are told about an intent as it moves.

use crate::{AccountKey, Acknowledgment, Basis, Fill, Reason, Ref, State, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// An intent as one step left it. It holds no client id, so it may go to Kafka.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Change {
    /// The tenant's name.
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub account_key: Option<AccountKey>,
    #[schema(value_type = String, format = DateTime)]
    pub received_at: Timestamp,
    pub revision: u32,
    pub state: State,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub venue_acknowledgment: Option<Acknowledgment>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub attested: bool,
    /// The fill that this step added.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fill: Option<Fill>,
}

/// One line of an intent's history.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Step {
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub state: State,
    pub claim_epoch: u32,
    pub basis: Basis,
    /// The version of the venue's record.
    pub version: Option<u64>,
    pub fill: Option<Fill>,
}
