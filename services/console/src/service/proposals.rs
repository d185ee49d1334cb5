//! The second operator's side of attestations and adjustments.

use super::{OperatorService, input};
use protocol::operator::{PageFilter, Proposal, ProposalFilter, Proposals, ProposedIntents};
use store::operator::ActionResult;

impl OperatorService {
    pub async fn proposals(&self, filter: &ProposalFilter) -> ActionResult<Proposals> {
        let (wanted, page) =
            (self.visibility_of(&filter.tenant)?, input::page(&filter.cursor, filter.limit)?);
        Ok(self.store.proposals(&self.visibility(), &wanted, filter, page).await?)
    }

    pub async fn proposal(&self, id: i64) -> ActionResult<Proposal> {
        self.store.proposal(&self.visibility(), id).await
    }

    pub async fn proposed_intents(&self, id: i64, filter: &PageFilter) -> ActionResult<ProposedIntents> {
        let page = input::page(&filter.cursor, filter.limit)?;
        let (keys, next_cursor) = self.store.proposed_intents(&self.visibility(), id, page).await?;
        Ok(ProposedIntents { intents: self.summaries(&keys).await?, next_cursor })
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
