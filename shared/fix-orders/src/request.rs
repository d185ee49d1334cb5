//! What the link keeps of each ClOrdID that it has sent or heard of.

use crate::MessageLog;
use crate::order::Order;
use domain::{Decimal, IntentKey, Kind, PayloadHash, Reason, Timestamp};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use std::fmt::Display;

/// The fields that are not serialized are stored beside the rest, where a search or an erasure can reach them,
/// and where they need not be written again with each report.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Its ClOrdID.
    #[serde(skip)]
    pub id: String,
    /// `None` if the ledger has no intent for it.
    #[serde(skip)]
    pub owner: Option<Owner>,
    /// The name of the owner's account, or its key once the name has been erased.
    #[serde(skip)]
    pub account: String,
    /// `None` if the link has no record of sending it.
    pub sent: Option<Sent>,
    pub(crate) body: Body,
    /// `None` while it has no owner whose retention would apply, and after an erasure.
    #[serde(skip)]
    pub messages: Option<MessageLog>,
    /// Whether it has a row.
    #[serde(skip)]
    pub is_stored: bool,
}

#[derive(Clone, Debug)]
pub struct Owner {
    pub key: IntentKey,
    pub tenant: String,
    /// `None` if the ledger adopted it.
    pub hash: Option<PayloadHash>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sent {
    pub connection: i64,
    /// How often the numbers had been reset by then. Only with this does `seq_num` name one message.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub resets: i32,
    pub seq_num: u64,
    /// The venue asked for it again and got a gap fill, which has the same number.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_gap_filled: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Body {
    Order(Box<Order>),
    Change(Change),
    Refused(Refused),
}

/// A cancel or amend whose order had not gone out. It is kept because the order may yet go, and its verdict must stand.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Refused {
    pub kind: Kind,
    pub symbol: String,
    pub at: Timestamp,
}

/// A cancel or an amend.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Change {
    pub kind: Kind,
    /// The first ClOrdID of its order.
    pub order: String,
    /// The terms that an amend asks for, changed or not.
    pub quantity: Option<Decimal>,
    pub price: Option<Decimal>,
    pub verdict: Option<Verdict>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub at: Timestamp,
    /// `None` if it was applied.
    pub rejection: Option<Reason>,
}

impl Request {
    pub fn key(&self) -> Option<IntentKey> {
        self.owner.as_ref().map(|owner| owner.key)
    }

    /// The first ClOrdID of the order that it is, or is about.
    pub fn order_id(&self) -> &str {
        self.change().map_or(&self.id, |change| &change.order)
    }

    pub fn venue_order_id(&self) -> Option<&str> {
        self.order()?.venue_order_id.as_deref()
    }

    /// Whether it is unanswered, or an open order.
    pub fn is_active(&self) -> bool {
        match &self.body {
            Body::Order(order) => order.end.is_none(),
            Body::Change(change) => change.verdict.is_none(),
            Body::Refused(_) => false,
        }
    }

    /// Whether some of its trades are known only by the venue's totals.
    pub fn is_estimated(&self) -> bool {
        self.order().is_some_and(|order| order.totals.is_estimate())
    }

    pub fn is_answered(&self) -> bool {
        match &self.body {
            Body::Order(order) => order.version > 0,
            Body::Change(change) => change.verdict.is_some(),
            Body::Refused(_) => true,
        }
    }

    pub(crate) fn kind(&self) -> Kind {
        match &self.body {
            Body::Order(_) => Kind::Place,
            Body::Change(Change { kind, .. }) | Body::Refused(Refused { kind, .. }) => *kind,
        }
    }

    pub(crate) fn refused(&self) -> Option<&Refused> {
        if let Body::Refused(refused) = &self.body { Some(refused) } else { None }
    }

    pub(crate) fn order(&self) -> Option<&Order> {
        if let Body::Order(order) = &self.body { Some(order) } else { None }
    }

    pub(crate) fn change(&self) -> Option<&Change> {
        if let Body::Change(change) = &self.body { Some(change) } else { None }
    }

    pub(crate) fn log(&mut self, at: Timestamp, is_inbound: bool, text: impl Display) {
        if let Some(messages) = &mut self.messages {
            messages.push(at, is_inbound, text);
        }
    }
}
