//! The checks that only a FIX venue gets.

use super::Checker;
use crate::venue::FixVenue;
use anyhow::Result;
use domain::RecordStatus;
use std::sync::Arc;

impl Checker<'_> {
    /// This is all that guards an amend at the venue, since FIX has no version of an order.
    pub(super) async fn replaces(&self, fix: &Arc<FixVenue>) -> Result<()> {
        let (order, live) = self.live_order().await?;
        let amend = |ticks| self.venue.amend(order.reference, live.version, self.venue.order.price_up(ticks));
        let stale = fix.draft(&amend(2), None)?;
        let answer = self.venue.send(&amend(1)).await?;
        let price = answer.ends(RecordStatus::Applied)?.target.as_ref().and_then(|order| order.price.clone());
        answer.require(price == Some(self.venue.order.price_up(1)), "the new price")?;
        let refusal = fix.refuses(stale).await?;
        refusal.require(*refusal, "a reject of a replace that names the earlier ClOrdID")?;
        self.cancel(&order).await.map(drop)
    }

    pub(super) async fn cancel_of_unknown_order(&self, fix: &Arc<FixVenue>) -> Result<()> {
        let order = self.venue.place();
        let refusal =
            fix.refuses(fix.draft(&self.venue.cancel(order.reference, None), Some(&order))?).await?;
        refusal.require(*refusal, "an OrderCancelReject")
    }

    /// The ledger never repeats a ClOrdID that it knows of, so this is no fault. It matters after a restore.
    pub(super) async fn repeated_cl_ord_id(&self, fix: &Arc<FixVenue>) -> Result<&'static str> {
        let order = self.fleeting_order();
        let first = fix.draft(&order, None)?;
        fix.relay(first.clone(), Some(&order));
        crate::wait::until("the venue closed an `ioc` order", || {
            fix.versions(order.reference).last().is_some_and(|record| !record.status.state().is_open())
        })
        .await?;
        Ok(if *fix.refuses(first).await? {
            "The venue refuses a repeated ClOrdID."
        } else {
            "The venue takes a repeated ClOrdID as a second order, so the gate's control 5 is No-Go."
        })
    }
}
