//! The states of an intent, the evidence for each, and the ledger's own reasons for saying no.

use crate::Kind;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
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
    VariantArray,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum State {
    Received,
    Dispatching,
    Unknown,
    VenueConfirmedLive,
    VenueConfirmedPartial,
    VenueConfirmedFilled,
    VenueConfirmedCanceled,
    VenueConfirmedApplied,
    VenueRejected,
    RejectedPreDispatch,
    NotAcceptedFenced,
}

impl State {
    pub const ALL: [Self; Self::VARIANTS.len()] =
        *Self::VARIANTS.first_chunk().expect("the lengths are equal");

    /// Still on its way; `Prefer: wait` holds a reply for as long as this is true.
    pub fn is_in_transit(self) -> bool {
        matches!(self, Self::Received | Self::Dispatching)
    }

    /// There is no verdict yet.
    pub fn is_unsettled(self) -> bool {
        self.is_in_transit() || self == Self::Unknown
    }

    /// Resting at the venue.
    pub fn is_open(self) -> bool {
        matches!(self, Self::VenueConfirmedLive | Self::VenueConfirmedPartial)
    }

    /// Unsettled or open: an order in such a state can still trade.
    pub fn is_active(self) -> bool {
        self.is_unsettled() || self.is_open()
    }

    pub fn is_negative(self) -> bool {
        matches!(self, Self::VenueRejected | Self::RejectedPreDispatch | Self::NotAcceptedFenced)
    }

    /// The wording for customers. A receipt never reads as "order placed".
    pub fn status_text(self, kind: Kind) -> &'static str {
        match (self, kind) {
            (Self::Received, _) => "Accepted for processing",
            (Self::Dispatching, _) => "Processing",
            (Self::Unknown, Kind::Cancel) => "Cancel being confirmed",
            (Self::Unknown, _) => "Status being confirmed",
            (Self::VenueConfirmedLive, _) => "Live",
            (Self::VenueConfirmedPartial, _) => "Partly filled",
            (Self::VenueConfirmedFilled, _) => "Filled",
            (Self::VenueConfirmedCanceled, _) => "Canceled",
            (Self::VenueConfirmedApplied, _) => "Applied",
            (Self::VenueRejected, _) => "Rejected",
            (Self::RejectedPreDispatch, _) => "Rejected, not sent",
            (Self::NotAcceptedFenced, _) => "Not accepted",
        }
    }
}

/// The evidence behind a step (invariant 4).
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
pub enum Basis {
    /// Intake recorded the intent.
    Receipt,
    /// A dispatcher won the claim.
    Claim,
    /// The ledger stopped it while it had no send permit.
    NeverSent,
    /// It may have been sent, and no record has come.
    NoAnswer,
    /// The database lost history, so it may have been sent.
    HistoryLost,
    /// The venue's answer to a command.
    VenueAnswer,
    /// The venue's answer to a query or to a request for a fence.
    VenueQuery,
    /// A record in the venue's feed.
    VenueFeed,
    /// The venue confirmed that it will refuse the intent for ever.
    VenueFence,
    /// The venue's word out of band, entered by one operator and approved by another.
    Attested,
    /// Every order that a `cancel_all` covers is closed.
    OrdersClosed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reason {
    pub code: String,
    #[serde(default, deserialize_with = "crate::null_as_default")]
    pub message: String,
}

/// Why the ledger itself gave REJECTED_PRE_DISPATCH.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Refusal {
    UnknownInstrument,
    MarketNotEnabled,
    Halted,
    OffTick,
    OffLot,
    PriceRequired,
    UnsupportedByVenue,
    BelowMinNotional,
    AboveMaxNotional,
    AboveMaxQuantity,
    OutsidePriceBand,
    NoReferencePrice,
    TooManyOpenOrders,
    InsufficientFunds,
    TooManyUnknown,
    TargetNotFound,
    TargetNotAnOrder,
    TargetNeverSent,
    NotAmendable,
    NotReplaceable,
    Expired,
    Abandoned,
    CanceledBeforeSend,
}

impl Refusal {
    /// Reasons travel on the `events` topic, so a message must not quote a client's id.
    pub fn because(self, message: impl Into<String>) -> Reason {
        Reason { code: self.to_string(), message: message.into() }
    }
}
