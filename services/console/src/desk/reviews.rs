//! What waits for a person's judgment: incidents, and other operators' proposals.

use super::{Desk, input};
use protocol::operator::{IncidentFilter, IncidentReport, Incidents, Proposal, ProposalFilter, Proposals};
use store::operator::Acted;

impl Desk {
    pub async fn incidents(&self, filter: &IncidentFilter) -> Acted<Incidents> {
        input::optional_name("venue", &filter.venue)?;
        let page = input::page(&filter.cursor, filter.limit)?;
        Ok(self.store.incidents(&self.sight_of(&filter.tenant)?, filter, page).await?)
    }

    pub async fn incident(&self, id: i64) -> Acted<IncidentReport> {
        self.store.incident(&self.sight(), id).await
    }

    pub async fn resolve(&self, id: i64, reason: &str) -> Acted<IncidentReport> {
        self.store
            .resolve_incident(self.actor()?, &self.sight(), id, &input::note("reason", reason)?)
            .await?;
        self.incident(id).await
    }

    pub async fn proposals(&self, filter: &ProposalFilter) -> Acted<Proposals> {
        let page = input::page(&filter.cursor, filter.limit)?;
        Ok(self.store.proposals(&self.sight_of(&filter.tenant)?, filter, page).await?)
    }

    pub async fn proposal(&self, id: i64) -> Acted<Proposal> {
        self.store.proposal(&self.sight(), id).await
    }

    pub async fn approve(&self, id: i64, reason: &str) -> Acted<Proposal> {
        self.store
            .approve(self.actor()?, &self.sight(), id, &input::optional_note("reason", reason)?)
            .await?;
        self.proposal(id).await
    }

    pub async fn decline(&self, id: i64, reason: &str) -> Acted<Proposal> {
        self.store.decline(self.actor()?, &self.sight(), id, &input::note("reason", reason)?).await?;
        self.proposal(id).await
    }
}
