//! What is sent to a venue. It is built from the row that got the permit, never from a Kafka message.

use crate::{Action, Catalog, Decimal, Intent, Kind, OrderTerms, PayloadHash, Ref, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Command {
    /// The tenant's name.
    pub tenant: String,
    #[serde(rename = "ref")]
    pub reference: Ref,
    pub payload_hash: PayloadHash,
    pub claim_epoch: u32,
    #[serde(flatten)]
    pub instruction: Instruction,
    #[schema(value_type = Option<String>, format = DateTime)]
    pub not_after: Option<Timestamp>,
    pub generation: Option<String>,
    /// W3C trace context of a sampled intent. It is per command because one call serves many traces.
    pub traceparent: Option<String>,
}

/// What the venue is asked to do. Its `instrument` is the market's symbol.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Instruction {
    Place(OrderTerms),
    Cancel {
        account: String,
        instrument: String,
        target_ref: Ref,
        expected_version: Option<u64>,
    },
    Amend {
        account: String,
        instrument: String,
        target_ref: Ref,
        expected_version: u64,
        /// The new total, fills included.
        quantity: Option<Decimal>,
        price: Option<Decimal>,
    },
}

impl Instruction {
    /// A cancel or amend takes the account and the market of its target, which are stored with it. `None` if it
    /// lacks any of these, and for a `cancel_all`, which goes to no venue.
    pub fn new(
        action: Action,
        account: Option<String>,
        symbol: Option<String>,
        target: Option<Ref>,
    ) -> Option<Self> {
        Some(match action {
            Action::Place(terms) => Self::Place(OrderTerms { instrument: symbol?, ..terms }),
            Action::Cancel { target: _, expected_version } => {
                Self::Cancel { account: account?, instrument: symbol?, target_ref: target?, expected_version }
            }
            Action::Amend { target: _, expected_version, quantity, price } => Self::Amend {
                account: account?,
                instrument: symbol?,
                target_ref: target?,
                expected_version,
                quantity,
                price,
            },
            Action::CancelAll { .. } => return None,
        })
    }

    /// The order that a cancel or amend is about.
    pub fn target(&self) -> Option<Ref> {
        match self {
            Self::Place(_) => None,
            Self::Cancel { target_ref, .. } | Self::Amend { target_ref, .. } => Some(*target_ref),
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Place(_) => Kind::Place,
            Self::Cancel { .. } => Kind::Cancel,
            Self::Amend { .. } => Kind::Amend,
        }
    }
}

/// What the adapter must know of a command to find its place among those that wait (invariant 9). Each ref is that of
/// the order concerned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Place,
    Amend(Ref),
    Cancel(Ref),
    /// A cancel with an `expected_version`, which counts on the order's earlier amends.
    ConditionalCancel(Ref),
}

impl Intent {
    /// What the venue calls its market.
    pub fn symbol<'a>(&'a self, catalog: &'a Catalog) -> Option<&'a str> {
        let name = self.route.instrument.as_deref()?;
        Some(catalog.market_of(self.key.tenant, &self.route).map_or(name, |market| market.symbol_or(name)))
    }

    pub fn purpose(&self) -> Purpose {
        match (self.payload.as_ref().map(|payload| &payload.action), self.target) {
            (Some(Action::Amend { .. }), Some(order)) => Purpose::Amend(order),
            (Some(Action::Cancel { expected_version: None, .. }), Some(order)) => Purpose::Cancel(order),
            (Some(Action::Cancel { .. }), Some(order)) => Purpose::ConditionalCancel(order),
            _ => Purpose::Place,
        }
    }
}
