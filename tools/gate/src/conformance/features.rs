//! The terms that a venue declares in `features`. The test order's price is one that nobody hits, so none of these
//! trades, even at a venue that skips the term.

use super::Checker;
use crate::api::Seen;
use crate::wait::eventually;
use anyhow::Result;
use chrono::{TimeDelta, Utc};
use domain::{Decimal, Feature, Instruction, OrderTerms, OrderType, RecordStatus, TimeInForce};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use protocol::venue::{Answer, Command, Outcome};

/// A buy stop at this many times the test order's price is above any market.
const FAR_ABOVE: i64 = 10_000_000;

impl Checker<'_> {
    pub(super) fn feature(&self, feature: Feature) -> (&'static str, LocalBoxFuture<'_, Result<()>>) {
        match feature {
            Feature::Stop => {
                ("A stop waits for its `stop_price`, and can be canceled", self.stops().boxed_local())
            }
            Feature::Gtd => ("A `gtd` order rests until `expires_at`", self.good_till_date().boxed_local()),
            Feature::Day => ("A `day` order rests", self.day().boxed_local()),
            Feature::QuoteQuantity => {
                ("A market buy takes a `quote_quantity`", self.buy_for_a_sum().boxed_local())
            }
            Feature::ReduceOnly => {
                ("A `reduce_only` order opens no position", self.reduce_only().boxed_local())
            }
        }
    }

    async fn send_with(&self, change: impl FnOnce(&mut OrderTerms)) -> Result<(Command, Seen<Answer>)> {
        let mut terms = self.venue.terms();
        change(&mut terms);
        let order = Command { instruction: Instruction::Place(terms), ..self.venue.place() };
        let answer = self.venue.send(&order).await?;
        Ok((order, answer))
    }

    /// A stop that ran as a market order would be canceled at once.
    async fn stops(&self) -> Result<()> {
        for order_type in [OrderType::Stop, OrderType::StopLimit] {
            let stop_price = Some(&self.venue.order.price * &FAR_ABOVE.into());
            let (order, answer) = self
                .send_with(|terms| (terms.order_type, terms.stop_price) = (order_type, stop_price))
                .await?;
            answer.ends(RecordStatus::Live)?;
            self.cancel(&order).await?;
        }
        Ok(())
    }

    async fn good_till_date(&self) -> Result<()> {
        let (mut order, mut answer, was_in_time) = self.order_that_expires_in(3).await?;
        if !was_in_time {
            (order, answer, _) = self.order_that_expires_in(12).await?;
        }
        answer.ends(RecordStatus::Live)?;
        eventually(async || {
            let open = self.venue.open_orders().await?;
            open.require(
                open.iter().all(|it| it.reference != order.reference),
                "no order past its `expires_at`",
            )
        })
        .await
    }

    /// Also returns whether it was answered before its expiry, which a slow venue may miss.
    async fn order_that_expires_in(&self, seconds: i64) -> Result<(Command, Seen<Answer>, bool)> {
        let (started, lifetime) = (Utc::now(), TimeDelta::seconds(seconds));
        // The expiry is set by the venue's own clock, which may differ from this one.
        let (_, earlier) = self.live_order().await?;
        let expires_at = Some(earlier.at + lifetime);
        let (order, answer) = self
            .send_with(|terms| (terms.time_in_force, terms.expires_at) = (TimeInForce::Gtd, expires_at))
            .await?;
        Ok((order, answer, Utc::now() < started + lifetime))
    }

    async fn day(&self) -> Result<()> {
        let (order, answer) = self.send_with(|terms| terms.time_in_force = TimeInForce::Day).await?;
        answer.ends(RecordStatus::Live)?;
        self.cancel(&order).await.map(drop)
    }

    async fn buy_for_a_sum(&self) -> Result<()> {
        let sum = Some(&self.venue.order.quantity * &self.venue.order.price);
        let (_, answer) = self
            .send_with(|terms| {
                (terms.order_type, terms.time_in_force) = (OrderType::Market, TimeInForce::Ioc);
                (terms.quantity, terms.quote_quantity) = (None, sum);
            })
            .await?;
        let is_unspent = answer.ends(RecordStatus::Canceled)?.filled_notional == Some(Decimal::zero());
        answer.require(is_unspent, "nothing spent at a price beyond its `price`")
    }

    /// The test account only ever buys, so it has no short position that a buy could reduce.
    async fn reduce_only(&self) -> Result<()> {
        let (_, answer) = self.send_with(|terms| terms.reduce_only = true).await?;
        let status = answer.with_record(Outcome::Accepted)?.status;
        answer.require(
            matches!(status, RecordStatus::Rejected | RecordStatus::Canceled),
            "a rejected or canceled order",
        )
    }
}
