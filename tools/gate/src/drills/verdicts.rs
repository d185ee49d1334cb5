//! Controls 6, 7 and 10: who says what became of an intent.

use super::{Drill, venue_order_id};
use crate::api::Seen;
use crate::scratch::{Call, Scratch, Submitted};
use crate::wait::until;
use anyhow::{Context, Result, ensure};
use domain::{Basis, State};
use protocol::client::Intent;
use protocol::venue::Outcome;
use serde_json::json;

impl Drill<'_> {
    pub(super) async fn receipt_then_acknowledgment(&mut self) -> Result<String> {
        let Scratch { client, second_client, proxy, .. } = self.scratch;
        let order = client.submit(self.scratch.order()).await?;
        let receipt = &order.receipt;
        let is_receipt = receipt.state == State::Received && receipt.venue_acknowledgment.is_none();
        receipt.require(is_receipt, "RECEIVED, with no `venue_acknowledgment`")?;
        self.saw("The first reply has an `intake_receipt` and no `venue_acknowledgment`.", receipt);

        let live = second_client.reaches(&order, State::VenueConfirmedLive).await?;
        let answer =
            || proxy.traffic().answer(Call::Command, order.reference).and_then(|answer| answer.record);
        until("the venue answered with a record", || answer().is_some()).await?;
        let is_the_venues =
            answer().is_some_and(|record| record.venue_order_id.as_ref() == venue_order_id(&live));
        live.require(is_the_venues, "the `venue_order_id` that the venue gave")?;
        self.saw("Another intake reads from the database what the venue answered.", &live);

        let history = client.history(&order).await?;
        let basis = history.steps.last().map(|step| step.basis);
        let rests_on_record =
            matches!(basis, Some(Basis::VenueAnswer | Basis::VenueFeed | Basis::VenueQuery));
        history.require(rests_on_record, "a last step that rests on the venue's record")?;
        self.saw("The history keeps the basis of each step.", &history);
        let fills = crate::conformance::fills::check(&self.scratch.venue).await?;
        Ok(format!(
            "{:?} came first, and {:?} only with the venue's record. {fills}",
            receipt.status_text, live.status_text
        ))
    }

    pub(super) async fn terminal_failures(&mut self) -> Result<String> {
        let scratch @ Scratch { client, .. } = self.scratch;
        let mut expired = scratch.order();
        expired["not_after"] = json!(chrono::DateTime::UNIX_EPOCH);
        let (unsent, seen) = client.settles(expired, State::RejectedPreDispatch).await?;
        self.verdict_sticks("An order past its deadline", &unsent, &seen).await?;

        let (closed, _) = self.live_order().await?;
        client.settles(scratch.cancel(&closed, None), State::VenueConfirmedApplied).await?;
        let (refused, seen) = client.settles(scratch.cancel(&closed, None), State::VenueRejected).await?;
        self.verdict_sticks("A cancel of a closed order", &refused, &seen).await?;
        ensure!(scratch.proxy.traffic().commands(unsent.reference).is_empty(), "A rejected order was sent.");

        let lost = self.stranded_order().await?;
        scratch.proxy.heal();
        if scratch.abilities.can_fence && self.answer_to(Call::Fence, &lost).await? == Some(Outcome::Fenced) {
            let seen = client.reaches(&lost, State::NotAcceptedFenced).await?;
            self.verdict_sticks("An order that never arrived and was fenced", &lost, &seen).await?;
            return Ok(
                "REJECTED_PRE_DISPATCH, VENUE_REJECTED and NOT_ACCEPTED_FENCED each had a reason, and stuck."
                    .into(),
            );
        }
        let seen = client.is_now(&lost, State::Unknown).await?;
        self.saw("The venue gives no fence, so a lost order gets no verdict. Control 9 judges that.", &seen);
        Ok("REJECTED_PRE_DISPATCH and VENUE_REJECTED stuck; with no fence, a lost order stayed UNKNOWN."
            .into())
    }

    async fn verdict_sticks(&mut self, what: &str, intent: &Submitted, seen: &Seen<Intent>) -> Result<()> {
        let replay = self.scratch.client.replay(intent).await?;
        let is_same = replay.status == 422 && replay.state == seen.state && replay.reason.is_some();
        replay.require(is_same, format_args!("422 and {} again, with a reason", seen.state))?;
        self.saw(format!("{what} is {}, on a retry too.", seen.state), &replay);
        Ok(())
    }

    pub(super) async fn stale_amend(&mut self) -> Result<String> {
        let scratch @ Scratch { client, venue, .. } = self.scratch;
        let (order, live) = self.live_order().await?;
        let version = |intent: &Intent| intent.venue_acknowledgment.as_ref().map_or(0, |it| it.version);
        let old = version(&live);
        let stale = venue.amend(order.reference, old, venue.order.price_up(2));
        let stale_message = venue.fix().map(|fix| fix.draft(&stale, None)).transpose()?;
        let refuser = if stale_message.is_some() { "The ledger" } else { "The venue" };
        let (amend, applied) =
            client.settles(scratch.amend(&order, old, 1), State::VenueConfirmedApplied).await?;
        self.saw("An amend, under an id of its own, moves the order to a new version.", &applied);
        client.replay(&amend).await?;

        for (kind, stale) in
            [("amend", scratch.amend(&order, old, 2)), ("cancel", scratch.cancel(&order, Some(old)))]
        {
            let why = format!("The venue did not refuse a stale {kind}");
            let (_, refused) = client.settles(stale, State::VenueRejected).await.context(why)?;
            let is_mismatch = refused.reason.as_ref().is_some_and(|reason| reason.code == "version_mismatch");
            refused.require(is_mismatch, "the reason `version_mismatch`")?;
            self.saw(format!("{refuser} refuses the {kind} that expects the old version."), &refused);
        }
        if let Some((fix, message)) = venue.fix().zip(stale_message) {
            let refusal = fix.refuses(message).await?;
            refusal.require(*refusal, "a reject").context("The venue did not refuse a stale OrigClOrdID")?;
            self.saw("The venue refuses a replace that names the earlier ClOrdID.", &refusal);
            self.note("FIX has no version of an order, so a fill that is on its way does not stop an amend.");
        }

        let now = client.is_now(&order, State::VenueConfirmedLive).await?;
        let price = now.venue_acknowledgment.as_ref().and_then(|it| it.price.clone());
        now.require(price == Some(venue.order.price_up(1)), "the price of the first amend")?;
        let cancel = scratch.cancel(&order, Some(version(&now)));
        let (_, canceled) = client.settles(cancel, State::VenueConfirmedApplied).await?;
        self.saw("A cancel that expects the present version is applied.", &canceled);
        scratch.sent_once(amend.reference)?;
        Ok(format!("{refuser} refused a stale amend and a stale cancel, and current ones were applied."))
    }
}
