//! The three calls that a venue may lack: queries, fences and generations.

use super::Checker;
use anyhow::Result;
use domain::{RecordStatus, Ref};
use protocol::venue::{Command, Outcome};

impl Checker<'_> {
    pub(super) async fn queries(&self) -> Result<()> {
        if !self.abilities.can_query {
            return self.is_not_offered("/v1/query").await;
        }
        let order = self.venue.place();
        self.venue.query(order.reference).await?.is(Outcome::NotFound)?;
        // A query is no fence.
        self.venue.send(&order).await?.ends(RecordStatus::Live)?;
        self.cancel(&order).await?;
        let answer = self.venue.query(order.reference).await?;
        let is_latest = answer.with_record(Outcome::Found)?.status == RecordStatus::Canceled;
        answer.require(is_latest, "the latest record, which is `canceled`")
    }

    pub(super) async fn fences(&self) -> Result<()> {
        if !self.abilities.can_fence {
            return self.is_not_offered("/v1/fence").await;
        }
        let (known, _) = self.live_order().await?;
        self.venue.fence(known.reference).await?.with_record(Outcome::Found)?;
        self.cancel(&known).await?;
        self.venue.fence(known.reference).await?.with_record(Outcome::Found)?;

        let late = self.venue.place();
        for claim_epoch in [1, 2] {
            self.venue.fence(late.reference).await?.is(Outcome::Fenced)?;
            self.venue.send(&Command { claim_epoch, ..late.clone() }).await?.is(Outcome::Fenced)?;
        }
        if self.abilities.can_query {
            self.venue.query(late.reference).await?.is(Outcome::Fenced)?;
        }

        let racing = self.venue.place();
        let (answer, fence) = tokio::try_join!(self.venue.send(&racing), self.venue.fence(racing.reference))?;
        answer.is(if fence.outcome == Outcome::Fenced { Outcome::Fenced } else { Outcome::Accepted })
    }

    pub(super) async fn generations(&self) -> Result<()> {
        if !self.abilities.can_void {
            return Ok(());
        }
        let old = self.venue.place();
        let fresh = self.venue.new_generation().await?;
        let generation = Some(fresh.generation.clone());
        fresh.require(generation != old.generation, "a generation that was never used before")?;
        self.venue.send(&old).await?.is(Outcome::Void)?;
        // A void command leaves no trace, so its ref is still new.
        self.venue.send(&Command { generation, ..old }).await?.ends(RecordStatus::Live).map(drop)
    }

    async fn is_not_offered(&self, path: &str) -> Result<()> {
        let reply = self.venue.api()?.post(path, &self.venue.question(Ref(rand::random()), Some(1))).await?;
        reply.require(reply.status == 501, "status 501, since /v1/info does not offer this call")
    }
}
