//! The escalation queue, and actions on many of its entries at once.

use super::{OperatorService, input};
use domain::IntentKey;
use protocol::operator::{
    BulkAssignment, BulkFence, BulkRequery, BulkResult, EscalationFilter, Escalations, Proposal, Selection,
};
use protocol::problem::Problem;
use std::collections::BTreeSet;
use store::operator::{ActionResult, Proposer, Visibility};

impl OperatorService {
    pub async fn escalations(&self, filter: &EscalationFilter) -> ActionResult<Escalations> {
        let (selection, page) = (filter.clone().into(), input::page(&filter.cursor, filter.limit)?);
        Ok(self.store.escalations(&self.visibility_for(&selection)?, &selection, page).await?)
    }

    pub async fn assign_many(&self, request: &BulkAssignment) -> ActionResult<BulkResult> {
        let (by, (keys, _)) = (self.actor()?, self.select(&request.select).await?);
        self.assign_each(by, &keys, request.assignee.as_deref()).await?;
        Ok(BulkResult { count: keys.len() as u64 })
    }

    pub async fn requery_many(&self, request: &BulkRequery) -> ActionResult<BulkResult> {
        let (by, (keys, _)) = (self.actor()?, self.select(&request.select).await?);
        let reason = input::optional_note("reason", &request.reason)?;
        Ok(BulkResult { count: self.store.requery(by, &keys, &reason).await? })
    }

    pub async fn fence_many(&self, request: &BulkFence) -> ActionResult<Proposal> {
        let (name, (keys, venues)) = (self.actor()?, self.select(&request.select).await?);
        let evidence = &input::note("evidence", &request.evidence)?;
        if venues.len() > 1 {
            let names = Vec::from_iter(venues).join(", ");
            let complaint =
                format!("has intents at {names}, and one venue's word covers only its own; choose a venue");
            return Err(Problem::invalid("select", complaint).into());
        }
        let by = Proposer { name, evidence, confirms_unusual: false };
        self.proposal(self.store.propose_fences(by, &keys).await?).await
    }

    pub(super) async fn assign_each(
        &self,
        by: &str,
        keys: &[IntentKey],
        to: Option<&str>,
    ) -> ActionResult<()> {
        let assignee = to.map(|name| name.trim().to_lowercase());
        if let Some(name) = &assignee {
            let ids = BTreeSet::from_iter(keys.iter().map(|key| key.tenant));
            let mut tenants = self.tenants().filter(|tenant| ids.contains(&tenant.id));
            let colleague = self.colleagues().await?.into_iter().find(|it| it.name == *name);
            if !colleague.is_some_and(|it| tenants.all(|tenant| it.serves(&tenant.name))) {
                let complaint = "must be an operator who can act for each tenant concerned";
                return Err(Problem::invalid("assignee", complaint).into());
            }
        }
        Ok(self.store.assign(by, keys, assignee.as_deref()).await?)
    }

    /// The escalations, and their venues.
    async fn select(&self, selection: &Selection) -> ActionResult<(Vec<IntentKey>, BTreeSet<String>)> {
        if selection.all == selection.refs.is_some() {
            return Err(Problem::invalid("select", "needs `refs` or `\"all\": true`, and not both").into());
        }
        let selected = self.store.selected_escalations(&self.visibility_for(selection)?, selection).await?;
        Ok(selected.into_iter().unzip())
    }

    fn visibility_for(&self, selection: &Selection) -> ActionResult<Visibility> {
        input::optional_name("venue", &selection.venue)?;
        input::optional_name("assignee", &selection.assignee)?;
        self.visibility_of(&selection.tenant)
    }
}
