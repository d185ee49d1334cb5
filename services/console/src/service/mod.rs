//! All that an operator may see and do. The API and the pages both come through here, so each check of a
//! role, a tenant or an input is written once.

mod accounts;
mod actions;
mod erasure;
mod escalations;
mod gate;
mod halts;
mod incidents;
pub mod input;
mod intents;
mod markets;
mod money;
mod proposals;
pub mod runbook;
mod search;
mod sessions;
mod tenants;

pub use accounts::{AccountOverview, OPEN_ORDERS_SHOWN};

use domain::{DbState, IntentKey, Tenant, Venue};
use protocol::operator::{IntentSummary, Operator, Role, Status};
use protocol::problem::ProblemCode;
use store::Store;
use store::operator::{ActionError, ActionResult, Visibility};

/// One operator, for one request.
pub struct OperatorService {
    pub store: Store,
    pub operator: Operator,
    pub db_state: DbState,
}

impl OperatorService {
    pub async fn open(store: &Store, operator: Operator) -> ActionResult<Self> {
        let service = Self::open_for_any_role(store, operator).await?;
        service.in_role(Role::Read)?;
        Ok(service)
    }

    /// Only for a call that checks the role itself. `fund` and `prices` may not even read.
    pub async fn open_for_any_role(store: &Store, operator: Operator) -> ActionResult<Self> {
        Ok(Self { store: store.clone(), operator, db_state: store.refresh_catalog().await? })
    }

    pub fn may_act(&self) -> bool {
        self.operator.role.includes(Role::Act)
    }

    pub fn is_unlimited(&self) -> bool {
        self.operator.tenants.is_none()
    }

    pub fn tenants(&self) -> impl Iterator<Item = &Tenant> {
        self.db_state.catalog.tenants().filter(|tenant| self.operator.serves(&tenant.name))
    }

    pub fn visibility(&self) -> Visibility {
        Visibility {
            tenants: self.tenants().map(|tenant| tenant.id).collect(),
            venue_wide: self.is_unlimited(),
        }
    }

    pub async fn status(&self) -> ActionResult<Status> {
        Ok(self.store.status(&self.visibility(), &self.db_state).await?)
    }

    /// The operator's name, if their role includes this one.
    pub fn in_role(&self, needed: Role) -> ActionResult<&str> {
        let Operator { name, role, .. } = &self.operator;
        let refusal = || {
            ActionError::new(
                ProblemCode::Forbidden,
                format!("this needs the role `{needed}`, and yours is `{role}`"),
            )
        };
        role.includes(needed).then_some(name.as_str()).ok_or_else(refusal)
    }

    /// The name for the record of actions. Every action begins by asking for it, or for another role.
    fn actor(&self) -> ActionResult<&str> {
        self.in_role(Role::Act)
    }

    /// For what concerns many tenants.
    fn require_unlimited(&self, because: &str) -> ActionResult<()> {
        let refusal = || {
            ActionError::new(
                ProblemCode::Forbidden,
                format!("{because}, and you are limited to some tenants"),
            )
        };
        self.is_unlimited().then_some(()).ok_or_else(refusal)
    }

    fn tenant(&self, name: &str) -> ActionResult<&Tenant> {
        let tenant = self.db_state.catalog.tenant_named(name).filter(|_| self.operator.serves(name));
        tenant.ok_or_else(|| ActionError::no_such("tenant"))
    }

    /// In the order of `keys`.
    async fn summaries(&self, keys: &[IntentKey]) -> ActionResult<Vec<IntentSummary>> {
        Ok(self.store.summaries(keys).await?.into_iter().map(|(_, summary)| summary).collect())
    }

    fn visible_venues(&self) -> impl Iterator<Item = &Venue> {
        let is_used = |venue: &Venue| self.tenants().any(|tenant| tenant.trades_at(&venue.name));
        self.db_state.catalog.venues().filter(move |venue| self.is_unlimited() || is_used(venue))
    }

    /// Narrowed to one tenant, if a filter names one.
    fn visibility_of(&self, tenant: &Option<String>) -> ActionResult<Visibility> {
        match tenant {
            Some(name) => Ok(Visibility { tenants: vec![self.tenant(name)?.id], venue_wide: false }),
            None => Ok(self.visibility()),
        }
    }
}
