//! Every legal change of state, and what it needs (invariant 4).
//!
//! [`Intent::move_to`] is the only code that assigns a state, and it refuses whatever the table lacks.

use crate::State::{self, *};
use crate::{Basis, Intent, Kind, Source};

/// Why an intent changes state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A dispatcher won the claim.
    Claim,
    /// The ledger itself refused the intent, or stopped it.
    NeverSent,
    /// The answer is overdue or unusable.
    NoAnswer,
    /// The database lost history.
    HistoryLost,
    /// The venue's confirmed fence.
    Fence(Source),
    /// The venue's record of the intent.
    Record(Source),
    /// Every order that a `cancel_all` covers is closed.
    OrdersClosed,
}

impl Cause {
    /// How the intent's history shows it.
    pub fn basis(self) -> Basis {
        match self {
            Self::Claim => Basis::Claim,
            Self::NeverSent => Basis::NeverSent,
            Self::NoAnswer => Basis::NoAnswer,
            Self::HistoryLost => Basis::HistoryLost,
            Self::Fence(Source::Attested) | Self::Record(Source::Attested) => Basis::Attested,
            Self::Fence(_) => Basis::VenueFence,
            Self::Record(Source::Answer) => Basis::VenueAnswer,
            Self::Record(Source::Query) => Basis::VenueQuery,
            Self::Record(Source::Feed) => Basis::VenueFeed,
            Self::OrdersClosed => Basis::OrdersClosed,
        }
    }
}

impl Intent {
    /// The table of transitions: from which state, to which, for which cause, and on what condition.
    #[rustfmt::skip]
    pub fn may_move_to(&self, to: State, cause: Cause) -> bool {
        let may_have_been_sent = self.permit.is_some();
        match (self.state, to, cause) {
            // Without a permit the intent cannot have left, so the ledger may act on its own.
            (Received | Dispatching, Dispatching, Cause::Claim) => !may_have_been_sent,
            (Received | Dispatching, RejectedPreDispatch, Cause::NeverSent) => !may_have_been_sent,

            // With one, silence leads to UNKNOWN, which is no verdict and keeps the hold.
            (Received | Dispatching, Unknown, Cause::NoAnswer | Cause::HistoryLost) => may_have_been_sent,

            // Only the venue's word ends the doubt. A fence is its promise never to accept the intent.
            (Received | Dispatching | Unknown, NotAcceptedFenced, Cause::Fence(_)) => may_have_been_sent,

            // Its record has the last word, from any state: a bust opens a filled order again, and a venue that
            // breaks its fence overrules the verdict, with an incident.
            (_, VenueConfirmedLive | VenueConfirmedPartial | VenueConfirmedFilled | VenueConfirmedCanceled
                | VenueConfirmedApplied | VenueRejected, Cause::Record(_)) => true,

            // A `cancel_all` goes to no venue. Its evidence is that of the orders that it covers.
            (Dispatching, VenueConfirmedApplied, Cause::OrdersClosed) => self.kind == Kind::CancelAll,

            _ => false,
        }
    }

    /// Panics on an illegal transition, which is a bug. The transaction is then never committed.
    pub(crate) fn move_to(&mut self, to: State, cause: Cause) {
        assert!(self.may_move_to(to, cause), "{} to {to} is illegal for the cause {cause:?}", self.state);
        self.state = to;
    }
}
