//! A command as this venue reads it. Every term may be missing, so that a bad command is rejected with a reason.
//! The journal stores commands in this form.

use domain::{Decimal, Kind, OrderType, PayloadHash, Ref, Side, TimeInForce, Timestamp};
use serde::{Deserialize, Serialize};

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct IncomingCommand {
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub payload_hash: PayloadHash,
    pub claim_epoch: u32,
    pub kind: Kind,
    pub account: String,
    pub instrument: String,
    pub not_after: Option<Timestamp>,
    pub generation: Option<String>,
    pub side: Option<Side>,
    pub order_type: Option<OrderType>,
    pub quantity: Option<Decimal>,
    pub quote_quantity: Option<Decimal>,
    pub price: Option<Decimal>,
    pub stop_price: Option<Decimal>,
    pub time_in_force: Option<TimeInForce>,
    pub expires_at: Option<Timestamp>,
    pub post_only: Option<bool>,
    pub reduce_only: Option<bool>,
    pub target_ref: Option<Ref>,
    pub expected_version: Option<u64>,
    pub traceparent: Option<String>,
}
