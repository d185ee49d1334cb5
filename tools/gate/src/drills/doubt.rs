//! Controls 8 and 9: messages that are lost or late.

use super::Drill;
use crate::scratch::{Call, Scratch, Submitted};
use crate::wait::until;
use anyhow::{Context, Result, ensure};
use domain::State;
use protocol::venue::{Command, Outcome};

impl Drill<'_> {
    pub(super) async fn lost_answer(&mut self) -> Result<String> {
        let scratch @ Scratch { client, proxy, abilities, .. } = self.scratch;
        let can_be_asked = abilities.can_query || abilities.can_fence;
        ensure!(
            can_be_asked,
            "The venue can neither query nor fence, so nothing can be asked about a lost answer."
        );
        let question = if abilities.can_query { Call::Query } else { Call::Fence };

        proxy.inject(|it| {
            (it.lose_answers, it.stall_reports, it.lose_queries, it.lose_fences) = (true, true, true, true)
        });
        let (order, unknown) = client.settles(scratch.order(), State::Unknown).await?;
        self.saw("The order reached the venue, and nothing came back.", &unknown);
        let retry = client.replay(&order).await?;
        retry.require(retry.state == State::Unknown, "the state UNKNOWN")?;
        self.saw("The client's retry is a replay.", &retry);

        let asked = || proxy.traffic().attempts(question, order.reference);
        until("the ledger asked the venue again", || asked() >= 3).await?;
        client.is_now(&order, State::Unknown).await?;
        self.note(format!("{} queries were lost, and it stayed UNKNOWN.", asked()));

        proxy.inject(|faults| (faults.lose_queries, faults.lose_fences) = (false, false));
        client.reaches(&order, State::VenueConfirmedLive).await.context("A query did not find the order")?;
        self.saw("With the feed still held back, a query found it live.", &client.history(&order).await?);
        scratch.sent_once(order.reference)?;
        Ok("An order whose answer was lost stayed UNKNOWN until a query found it; it was sent once.".into())
    }

    pub(super) async fn late_command(&mut self) -> Result<String> {
        let scratch @ Scratch { client, proxy, venue, abilities, .. } = self.scratch;
        let order = self.stranded_order().await?;
        if abilities.can_query {
            let outcome = self.answer_to(Call::Query, &order).await?;
            ensure!(
                outcome == Some(Outcome::NotFound),
                "A query for an order that never arrived was not `not_found`."
            );
        }
        if abilities.can_fence {
            // The ledger asks for one only once it has read the `not_found`.
            until("the ledger asked for a fence", || {
                proxy.traffic().attempts(Call::Fence, order.reference) > 0
            })
            .await?;
        }
        let seen = client.is_now(&order, State::Unknown).await?;
        self.saw(
            "The command is delayed, so the venue has no such order. That alone settles nothing.",
            &seen,
        );
        let held = proxy.traffic().fix_messages.get(&order.reference).cloned();
        if let Some((fix, message)) = venue.fix().zip(held) {
            fix.relay(message, Some(&scratch.sent_once(order.reference)?));
            self.saw(
                "The order arrives at last, and the venue's answer settles it.",
                &client.verdict(&order).await?,
            );
        }
        ensure!(abilities.can_fence, "The venue cannot fence, so an order that never arrives stays UNKNOWN.");

        proxy.heal();
        let outcome = self.answer_to(Call::Fence, &order).await?;
        ensure!(outcome == Some(Outcome::Fenced), "The venue says `can_fence`, and confirmed no fence.");
        self.saw("The venue confirms a fence.", &client.reaches(&order, State::NotAcceptedFenced).await?);

        let late = scratch.sent_once(order.reference)?;
        let later = Command { claim_epoch: late.claim_epoch + 1, ..late.clone() };
        for (how, command) in [("arrives at last", late), ("comes again at a later epoch", later)] {
            let answer = venue.send(&command).await?;
            answer
                .is(Outcome::Fenced)
                .context("The venue confirmed a fence, and then took the late order")?;
            self.saw(format!("The command {how}, and is refused."), &answer);
        }
        let open = venue.open_orders().await?;
        let is_absent = open.iter().all(|record| record.reference != order.reference);
        open.require(is_absent, format_args!("no open order under the fenced ref {}", order.reference))?;
        Ok("\"Not found\" left an order UNKNOWN until a fence, and the venue refused its late arrival."
            .into())
    }

    /// An UNKNOWN order whose command the proxy has kept. Requests for a fence are lost until it heals.
    pub(super) async fn stranded_order(&self) -> Result<Submitted> {
        self.scratch.proxy.inject(|faults| (faults.hold_commands, faults.lose_fences) = (true, true));
        Ok(self.scratch.client.settles(self.scratch.order(), State::Unknown).await?.0)
    }

    /// `None` if the venue's reply was unusable.
    pub(super) async fn answer_to(&self, call: Call, intent: &Submitted) -> Result<Option<Outcome>> {
        let proxy = &self.scratch.proxy;
        until("the ledger asked the venue", || proxy.traffic().was_delivered(call, intent.reference)).await?;
        Ok(proxy.traffic().outcome(call, intent.reference))
    }
}
