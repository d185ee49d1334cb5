//! All that an operator may see and do. The API and the pages both come through here, so each check of a
//! role, a tenant or an input is written once.

mod erasure;
mod gate;
mod halts;
mod input;
mod intents;
mod money;
mod reviews;

use domain::{Tenant, Venue};
use protocol::operator::{ActionFilter, Actions, Operator, Role, Status};
use protocol::problem::ProblemCode;
use store::operator::{Acted, ActionError, Sight};
use store::{Condition, Store};

/// One operator, for one request.
pub struct Desk {
    pub store: Store,
    pub operator: Operator,
    pub condition: Condition,
}

impl Desk {
    pub async fn open(store: &Store, operator: Operator) -> Acted<Self> {
        Ok(Self { store: store.clone(), operator, condition: store.refresh_catalog().await? })
    }

    pub fn may_act(&self) -> bool {
        self.operator.role == Role::Act
    }

    pub fn is_unlimited(&self) -> bool {
        self.operator.tenants.is_none()
    }

    pub fn tenants(&self) -> impl Iterator<Item = &Tenant> {
        self.condition.catalog.tenants().filter(|tenant| self.operator.serves(&tenant.name))
    }

    pub fn sight(&self) -> Sight {
        Sight { tenants: self.tenants().map(|tenant| tenant.id).collect(), venue_wide: self.is_unlimited() }
    }

    pub async fn status(&self) -> Acted<Status> {
        Ok(self.store.status(&self.sight(), &self.condition).await?)
    }

    pub async fn actions(&self, filter: &ActionFilter) -> Acted<Actions> {
        input::optional_name("operator", &filter.operator)?;
        let page = input::page(&filter.cursor, filter.limit)?;
        Ok(self.store.actions(&self.sight_of(&filter.tenant)?, filter, page).await?)
    }

    /// The name for the record of actions. Every action begins by asking for it.
    fn actor(&self) -> Acted<&str> {
        let refusal = || ActionError::new(ProblemCode::Forbidden, "your role is to read, not to act");
        self.may_act().then_some(self.operator.name.as_str()).ok_or_else(refusal)
    }

    fn tenant(&self, name: &str) -> Acted<&Tenant> {
        self.tenants().find(|tenant| tenant.name == name).ok_or_else(|| ActionError::no_such("tenant"))
    }

    fn venues_in_sight(&self) -> impl Iterator<Item = &Venue> {
        let is_used = |venue: &Venue| self.tenants().any(|tenant| tenant.trades_at(&venue.name));
        self.condition.catalog.venues().filter(move |venue| self.is_unlimited() || is_used(venue))
    }

    /// Narrowed to one tenant, if a filter names one.
    fn sight_of(&self, tenant: &Option<String>) -> Acted<Sight> {
        match tenant {
            Some(name) => Ok(Sight { tenants: vec![self.tenant(name)?.id], venue_wide: false }),
            None => Ok(self.sight()),
        }
    }
}
