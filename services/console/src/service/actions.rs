//! The record of actions, and the operators in it.

use super::{OperatorService, input};
use protocol::operator::{ActionFilter, Actions, Operator, Role};
use store::Period;
use store::operator::{ADMINISTRATOR, ActionResult, LEDGER};

impl OperatorService {
    pub async fn actions(&self, filter: &ActionFilter) -> ActionResult<Actions> {
        input::optional_name("operator", &filter.operator)?;
        let bound =
            |field, typed: &Option<String>| typed.as_ref().map(|text| input::time(field, text)).transpose();
        let period = Period {
            from: bound("from", &filter.from)?.unwrap_or(Period::ALL.from),
            to: bound("to", &filter.to)?.unwrap_or(Period::ALL.to),
        };
        let page = input::page(&filter.cursor, filter.limit)?;
        let mut page = self.store.actions(&self.visibility_of(&filter.tenant)?, filter, period, page).await?;
        // The words for a venue's halt may be about any tenant.
        for action in page.actions.iter_mut().filter(|it| it.tenant.is_none() && !self.is_unlimited()) {
            action.note = None;
        }
        Ok(page)
    }

    /// Everyone who can be in the part of the record that this operator sees.
    pub async fn actor_names(&self) -> ActionResult<Vec<String>> {
        let operators = self.store.operators().await?.into_iter().map(|member| member.operator);
        let names = operators.filter(|it| self.shares_a_tenant_with(it)).map(|operator| operator.name);
        Ok(names.chain([LEDGER.into(), ADMINISTRATOR.into()]).collect())
    }

    /// The operators to whom an intent of one of this operator's tenants can be assigned.
    pub async fn colleagues(&self) -> ActionResult<Vec<Operator>> {
        let members = self.store.operators().await?.into_iter().filter(|member| !member.tokens.is_empty());
        let operators = members.map(|member| member.operator);
        Ok(operators.filter(|it| it.role.includes(Role::Act) && self.shares_a_tenant_with(it)).collect())
    }

    fn shares_a_tenant_with(&self, other: &Operator) -> bool {
        self.is_unlimited() || self.tenants().any(|tenant| other.serves(&tenant.name))
    }
}
