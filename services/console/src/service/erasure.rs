//! Erasure of personal data on request.

use super::{OperatorService, input};
use domain::IdScope;
use protocol::operator::{Erased, Erasure};
use protocol::problem::Problem;
use store::operator::{ActionResult, Subject};

impl OperatorService {
    pub async fn erase(
        &self,
        tenant: &str,
        Erasure { intent_id, account, reason }: Erasure,
    ) -> ActionResult<Erased> {
        let (by, tenant) = (self.actor()?, self.tenant(tenant)?);
        input::optional_name("account", &account)?;
        let id = intent_id
            .map(|id| id.parse())
            .transpose()
            .map_err(|error| Problem::invalid("intent_id", error))?;
        let is_scoped = tenant.id_scope == IdScope::Account;
        let subject = match (&id, &account) {
            (Some(id), account) if is_scoped || account.is_none() => {
                let ids = tenant.namespace(account.as_ref().map(|name| tenant.salt.account(name)));
                let complaint = "is needed too, because this tenant's intent ids belong to accounts";
                Subject::Intent(ids.ok_or_else(|| Problem::invalid("account", complaint))?, id)
            }
            (None, Some(name)) => Subject::Account(name),
            _ => return Err(Problem::invalid("intent_id", "or `account` is needed, and not both").into()),
        };
        Ok(self.store.erase(by, tenant, subject, &input::note("reason", &reason)?).await?)
    }
}
