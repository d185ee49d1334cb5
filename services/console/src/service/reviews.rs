//! What waits for a person's judgment: incidents, and other operators' proposals.

use super::{OperatorService, input};
use protocol::operator::{IncidentFilter, IncidentReport, Incidents, Proposal, ProposalFilter, Proposals};
use store::operator::ActionResult;

impl OperatorService {
    pub async fn incidents(&self, filter: &IncidentFilter) -> ActionResult<Incidents> {
        input::optional_name("venue", &filter.venue)?;
        let page = input::page(&filter.cursor, filter.limit)?;
        Ok(self.store.incidents(&self.visibility_of(&filter.tenant)?, filter, page).await?)
    }

    pub async fn incident(&self, id: i64) -> ActionResult<IncidentReport> {
        self.store.incident(&self.visibility(), id).await
    }

    pub async fn resolve(&self, id: i64, reason: &str) -> ActionResult<IncidentReport> {
        self.store
            .resolve_incident(self.actor()?, &self.visibility(), id, &input::note("reason", reason)?)
            .await?;
        self.incident(id).await
    }

    pub async fn proposals(&self, filter: &ProposalFilter) -> ActionResult<Proposals> {
        let page = input::page(&filter.cursor, filter.limit)?;
        Ok(self.store.proposals(&self.visibility_of(&filter.tenant)?, filter, page).await?)
    }

    pub async fn proposal(&self, id: i64) -> ActionResult<Proposal> {
        self.store.proposal(&self.visibility(), id).await
    }

    pub async fn approve(&self, id: i64, reason: &str) -> ActionResult<Proposal> {
        self.store
            .approve(self.actor()?, &self.visibility(), id, &input::optional_note("reason", reason)?)
            .await?;
        self.proposal(id).await
    }

    pub async fn decline(&self, id: i64, reason: &str) -> ActionResult<Proposal> {
        self.store.decline(self.actor()?, &self.visibility(), id, &input::note("reason", reason)?).await?;
        self.proposal(id).await
    }
}
