//! The claim and the send permit (invariant 3).
//!
//! In production each is one conditional UPDATE, because it must not wait for a round trip while it holds a
//! lock: `claim.sql`, `permit.sql` and `presume_sent.sql` in the store. These functions state the same rules. The
//! simulation runs them, and a test compares them with the SQL, case by case.

use crate::{Cause, DbState, Intent, Journal, Kind, State, Timestamp};

/// The intent may have been sent. Once set, it never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Permit {
    pub at: Timestamp,
    /// Only this journal's fences count for it (invariant 12).
    pub journal: Option<Journal>,
}

impl Intent {
    /// Only an unsent intent may be claimed again, or rejected by the ledger (invariant 4).
    pub fn is_unsent(&self) -> bool {
        self.state.is_in_transit() && self.permit.is_none() && self.kind != Kind::CancelAll
    }

    pub fn claim_epoch(&self) -> u32 {
        self.claims.len() as u32
    }

    /// An unsent intent that still has the announced epoch gets the next one. False if the claim is lost.
    pub fn claim(&mut self, epoch: u32, now: Timestamp) -> bool {
        let is_won = self.is_unsent() && self.claim_epoch() == epoch;
        if is_won {
            self.move_to(State::Dispatching, Cause::Claim);
            self.claims.push(now);
            self.revision += 1;
        }
        is_won
    }

    /// True at most once for an intent. `is_capped` says that the tenant has reached its cap on UNKNOWN intents
    /// at this venue.
    pub fn take_permit(&mut self, epoch: u32, db: &DbState, is_capped: bool) -> bool {
        let Some(venue) = db.catalog.venue_of(&self.route) else { return false };
        let is_first =
            self.permit.is_none() && self.state == State::Dispatching && self.claim_epoch() == epoch;
        // No deadline, cap or halt stops a cancel (invariant 10).
        let is_wanted = self.kind == Kind::Cancel
            || (self.deadline >= Some(db.now)
                && !self.is_cancel_requested()
                && !is_capped
                && !db.catalog.is_halted(self.key.tenant, &self.route));
        let is_won = is_first && is_wanted && venue.can_send(db) && venue.lacks_feature_for(self).is_none();
        if is_won {
            self.permit = Some(Permit { at: db.now, journal: venue.journal });
        }
        is_won
    }

    /// Lost history may have taken the intent's permit with it, so it is given one that nobody holds.
    pub fn presume_sent(&mut self, db: &DbState) {
        if !db.intact && self.is_unsent() {
            let journal = db.catalog.venue_of(&self.route).and_then(|venue| venue.journal);
            self.permit = Some(Permit { at: db.now, journal });
        }
    }
}
