//! All that an operator may see and do.

use domain::check_account;
use protocol::operator::{Funded, Funding, Operator, Role};
use protocol::problem::{Problem, ProblemCode};
use store::Store;
use store::operator::{Acted, ActionError};

pub struct Desk {
    pub store: Store,
    pub operator: Operator,
}

impl Desk {
    pub async fn fund(&self, tenant: &str, funding: Funding) -> Acted<Funded> {
        if self.operator.role != Role::Act {
            return Err(ActionError::new(ProblemCode::Forbidden, "your role is to read, not to act"));
        }
        let catalog = self.store.refresh_catalog().await?.catalog;
        let tenant = catalog.tenant_named(tenant).filter(|tenant| self.operator.serves(&tenant.name));
        let tenant =
            tenant.ok_or_else(|| ActionError::new(ProblemCode::NotFound, "there is no such tenant"))?;
        let names =
            [("funding_id", &funding.funding_id), ("account", &funding.account), ("asset", &funding.asset)];
        for (field, name) in names {
            check_account(name).map_err(|error| Problem::invalid(field, error))?;
        }
        self.store.fund(&self.operator.name, tenant, funding).await
    }
}
