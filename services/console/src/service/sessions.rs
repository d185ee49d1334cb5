//! FIX sessions.

use super::{OperatorService, input};
use protocol::operator::{Scope, SessionChange, Sessions};
use protocol::problem::Problem;
use store::operator::ActionResult;

const LARGEST_NUMBER: u64 = 1_000_000_000_000;

impl OperatorService {
    pub async fn sessions(&self) -> ActionResult<Sessions> {
        let mut sessions = self.store.fix_sessions().await?;
        sessions.retain(|session| self.visible_venues().any(|venue| venue.name == session.venue));
        Ok(Sessions { sessions })
    }

    /// Returns the sessions as they then are.
    pub async fn change_session(&self, venue: &str, change: SessionChange) -> ActionResult<Sessions> {
        let by = self.actor_on(&Scope::Venue { venue: venue.into() }).await?;
        let numbers = [("next_inbound", change.next_inbound), ("next_outbound", change.next_outbound)];
        for (name, number) in numbers {
            if number.is_some_and(|number| !(1..=LARGEST_NUMBER).contains(&number)) {
                return Err(Problem::invalid(name, format_args!("must be from 1 to {LARGEST_NUMBER}")).into());
            }
        }
        if change.reset == numbers.iter().any(|(_, number)| number.is_some()) {
            return Err(Problem::invalid("reset", "or a number must be given, and not both").into());
        }
        let change = SessionChange { reason: input::note("reason", &change.reason)?, ..change };
        self.store.change_fix_session(by, venue, &change).await?;
        self.sessions().await
    }
}
