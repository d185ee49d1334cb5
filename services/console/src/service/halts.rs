//! Venues and halts.

use super::{OperatorService, input};
use domain::Venue;
use protocol::operator::{HaltRequest, Halts, Resumption, Scope, VenueStatus, Venues};
use store::operator::{ActionError, ActionResult};

impl OperatorService {
    pub fn venues(&self) -> Venues {
        let status = |venue: &Venue| VenueStatus {
            venue: venue.name.clone(),
            link_up_since: venue.link_up_since,
            halted: venue.halted,
            retired: venue.retired,
            in_sync: venue.is_in_sync(&self.db_state),
            can_query: venue.can_query,
            can_fence: venue.can_fence,
            journal_id: venue.journal_ids.iter().find(|id| venue.is_on_journal(id)).cloned(),
        };
        Venues { venues: self.visible_venues().map(status).collect() }
    }

    pub async fn halts(&self) -> ActionResult<Halts> {
        let mut halts = self.store.halts().await?;
        halts.retain_mut(|halt| match &halt.scope {
            Scope::Venue { venue } => {
                // The words may be about any tenant.
                halt.reason.take_if(|_| !self.is_unlimited());
                self.visible_venues().any(|seen| seen.name == *venue)
            }
            Scope::Tenant { tenant } | Scope::Market { tenant, .. } | Scope::Account { tenant, .. } => {
                self.operator.serves(tenant)
            }
        });
        Ok(Halts { halts })
    }

    /// Returns the halts that are then in force.
    pub async fn halt(&self, scope: &Scope, request: &HaltRequest) -> ActionResult<Halts> {
        let (by, reason) = (self.actor_on(scope).await?, input::note("reason", &request.reason)?);
        self.store.halt(by, scope, &reason).await?;
        if request.cancel_open {
            self.store.cancel_open_orders(by, scope, &reason).await?;
        }
        self.halts().await
    }

    /// Returns the halts that are then in force.
    pub async fn resume(&self, scope: &Scope, request: &Resumption) -> ActionResult<Halts> {
        let by = self.actor_on(scope).await?;
        self.store.resume(by, scope, request.halt, &input::note("reason", &request.reason)?).await?;
        self.halts().await
    }

    /// The operator's name, if the scope exists and they may halt and resume it.
    pub(super) async fn actor_on(&self, scope: &Scope) -> ActionResult<&str> {
        let by = self.actor()?;
        match scope {
            Scope::Venue { venue } => {
                self.require_unlimited("a venue serves many tenants")?;
                self.db_state.catalog.venue(venue).ok_or_else(|| ActionError::no_such("venue"))?;
            }
            Scope::Tenant { tenant } => self.tenant(tenant).map(drop)?,
            Scope::Account { tenant, account } => {
                self.tenant(tenant)?;
                input::name("account", account)?;
            }
            Scope::Market { tenant, instrument } => {
                let is_known = self.tenant(tenant)?.markets.contains_key(instrument);
                // A halt can outlive its market.
                if !is_known && !self.halts().await?.halts.iter().any(|halt| halt.scope == *scope) {
                    return Err(ActionError::no_such("market"));
                }
            }
        }
        Ok(by)
    }
}
