//! `POST /v1/commands`.

use super::Checker;
use anyhow::Result;
use chrono::{TimeDelta, Utc};
use domain::{Decimal, Instruction, Kind, PayloadHash, RecordStatus, TimeInForce};
use protocol::venue::{Answers, Command, Outcome};
use serde_json::json;

impl Checker<'_> {
    pub(super) async fn order_rests(&self) -> Result<()> {
        let (order, record) = self.live_order().await?;
        let terms = self.venue.terms();
        let echoes = (&record.tenant, record.reference, record.payload_hash, record.kind)
            == (&order.tenant, order.reference, Some(order.payload_hash), Kind::Place)
            && (&record.account, &record.instrument) == (&terms.account, &terms.instrument)
            && (record.side, record.quantity.as_ref(), &record.price)
                == (Some(terms.side), terms.quantity.as_ref(), &terms.price);
        record.require(
            echoes,
            "the command's tenant, ref, hash, kind, account, instrument, side, quantity and price",
        )?;
        record.require(record.version == 1, "`version` 1")?;
        record.require(record.filled_quantity == Some(Decimal::zero()), "a `filled_quantity` of 0")
    }

    pub(super) async fn skips_unknown_fields(&self) -> Result<()> {
        let order = self.venue.place();
        let mut body = json!({"commands": [order], "added_later": true});
        body["commands"][0]["added_later"] = json!({"any": ["thing"]});
        self.venue.remember(&[order]);
        let reply = self.venue.api()?.post("/v1/commands", &body).await?.read::<Answers>(&[200])?;
        let status = reply.answers.first().and_then(|answer| Some(answer.record.as_ref()?.status));
        reply.require(status == Some(RecordStatus::Live), "a live order")
    }

    pub(super) async fn batch_in_order(&self) -> Result<()> {
        let order = self.venue.place();
        let cancel = self.venue.cancel(order.reference, None);
        self.batch_ends([(order, RecordStatus::Live), (cancel, RecordStatus::Applied)]).await
    }

    pub(super) async fn bad_command_alone(&self) -> Result<()> {
        let of_nothing = self.venue.amend(self.venue.place().reference, 1, self.venue.order.price_up(1));
        self.batch_ends([(of_nothing, RecordStatus::Rejected), (self.venue.place(), RecordStatus::Live)])
            .await
    }

    async fn batch_ends(&self, batch: [(Command, RecordStatus); 2]) -> Result<()> {
        for call in batch.chunks(self.abilities.max_batch.map_or(2, |most| most.max(1) as usize)) {
            let answers =
                self.venue.send_all(call.iter().map(|(command, _)| command.clone()).collect()).await?;
            for (answer, (_, status)) in answers.iter().zip(call) {
                answers.showing(answer.clone()).ends(*status)?;
            }
        }
        Ok(())
    }

    pub(super) async fn repeats(&self) -> Result<()> {
        let order = Command { claim_epoch: 2, ..self.fleeting_order() };
        let first = self.venue.send(&order).await?.with_record(Outcome::Accepted)?.clone();
        let repeats = [
            (Outcome::Duplicate, order.clone()),
            (Outcome::StaleEpoch, Command { claim_epoch: 1, ..order.clone() }),
            (Outcome::Conflict, Command { payload_hash: PayloadHash(rand::random()), ..order.clone() }),
            (Outcome::Duplicate, Command { claim_epoch: 3, ..order.clone() }),
        ];
        for (outcome, command) in repeats {
            let answer = self.venue.send(&command).await?;
            let record = answer.with_record(outcome)?;
            let is_first =
                (record.payload_hash, &record.venue_order_id) == (first.payload_hash, &first.venue_order_id);
            answer.require(is_first, "the first order's record")?;
        }
        Ok(())
    }

    pub(super) async fn racing_repeats(&self) -> Result<()> {
        let order = self.fleeting_order();
        let answers = futures_util::future::try_join_all((0..4).map(|_| self.venue.send(&order))).await?;
        let mut accepted = answers.iter().filter(|answer| answer.outcome != Outcome::Duplicate);
        accepted.next().unwrap_or(&answers[0]).is(Outcome::Accepted)?;
        accepted.try_for_each(|second| second.is(Outcome::Duplicate))
    }

    pub(super) async fn expired(&self) -> Result<()> {
        let order = Command { not_after: Some(Utc::now() - TimeDelta::minutes(10)), ..self.venue.place() };
        self.venue.send(&order).await?.is_rejected_as("expired")?;
        self.venue.send(&order).await?.with_record(Outcome::Duplicate).map(drop)
    }

    pub(super) async fn immediate_or_cancel(&self) -> Result<()> {
        self.venue.send(&self.fleeting_order()).await?.ends(RecordStatus::Canceled).map(drop)
    }

    /// For repeats: a venue that places it twice is not left with an order that no ref can cancel.
    pub(super) fn fleeting_order(&self) -> Command {
        let mut terms = self.venue.terms();
        terms.time_in_force = TimeInForce::Ioc;
        Command { instruction: Instruction::Place(terms), ..self.venue.place() }
    }

    pub(super) async fn cancels(&self) -> Result<()> {
        let (order, live) = self.live_order().await?;
        let cancel = self.cancel(&order).await?;
        let is_closed = cancel.target.as_ref().is_some_and(|target| {
            (target.reference, target.status) == (order.reference, RecordStatus::Canceled)
                && target.version > live.version
        });
        cancel.require(is_closed, "a `target` that is the order, `canceled`, at a higher version")?;
        self.venue
            .send(&self.venue.cancel(order.reference, None))
            .await?
            .is_rejected_as("order_closed")
            .map(drop)
    }

    pub(super) async fn amends(&self) -> Result<()> {
        let (order, live) = self.live_order().await?;
        let price = self.venue.order.price_up(1);
        let answer = self.venue.send(&self.venue.amend(order.reference, live.version, price.clone())).await?;
        let target = answer.ends(RecordStatus::Applied)?.target.as_ref();
        let has_moved = target.is_some_and(|it| it.version > live.version && it.price == Some(price));
        answer.require(has_moved, "a `target` at the new price and a higher version")?;

        let stale_amend = self.venue.amend(order.reference, live.version, self.venue.order.price_up(2));
        let stale_cancel = self.venue.cancel(order.reference, Some(live.version));
        for stale in [stale_amend, stale_cancel] {
            let refusal = self.venue.send(&stale).await?;
            let now = refusal.is_rejected_as("version_mismatch")?.target.as_ref();
            refusal.require(
                now.map(|it| it.version) == target.map(|it| it.version),
                "the unchanged order as `target`",
            )?;
        }
        Ok(())
    }

    pub(super) async fn cancel_overtakes(&self) -> Result<()> {
        let order = self.venue.place();
        let answer = self.venue.send(&self.venue.cancel(order.reference, None)).await?;
        if !self.abilities.can_fence {
            return answer.is_rejected_as("unknown_target").map(drop);
        }
        answer.require(answer.ends(RecordStatus::Applied)?.target.is_none(), "no `target`")?;
        self.venue.send(&order).await?.is(Outcome::Fenced)
    }
}
