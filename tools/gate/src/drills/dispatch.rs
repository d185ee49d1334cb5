//! Controls 3 and 4: an order's way to the venue, under crashes and repeated deliveries.

use super::Drill;
use crate::scratch::{Call, Scratch, VENUE};
use crate::wait::{eventually, until};
use anyhow::{Context, Result, ensure};
use domain::State;
use protocol::topics::Topic;
use rig::Service;

const RACING_ORDERS: usize = 5;
const COPIES: usize = 3;

impl Drill<'_> {
    /// Kills the services from the venue backwards, and strands one order before each.
    pub(super) async fn crash_between_steps(&mut self) -> Result<String> {
        let scratch @ Scratch { client, proxy, broker, .. } = self.scratch;
        scratch.kill(Service::Reconciler);
        proxy.inject(|faults| faults.stall_answers = true);
        let sent = client.submit(scratch.order()).await?;
        until("the venue had an order", || proxy.traffic().was_delivered(Call::Command, sent.reference))
            .await?;
        scratch.kill(Service::VenueAdapter);

        let claimed = client.submit(scratch.order()).await?;
        client.reaches(&claimed, State::Dispatching).await?;
        scratch.kill(Service::Dispatcher);

        let published = client.submit(scratch.order()).await?;
        until("an order was in Kafka", || broker.first_about(&Topic::Intents, published.reference).is_some())
            .await?;
        scratch.kill(Service::Relay);

        let received = client.submit(scratch.order()).await?;
        scratch.kill(Service::Intake);
        self.note("Every service on an order's path got kill -9, and was started again.");
        scratch.restore().await?;

        let stranded = [
            (received, "committed, and still in the outbox"),
            (published, "in Kafka, and not yet claimed"),
            (claimed, "claimed, and not yet sent"),
            (sent, "at the venue, and not yet answered"),
        ];
        for (order, step) in &stranded {
            client
                .reaches(order, State::VenueConfirmedLive)
                .await
                .context(format!("The order that was {step}"))?;
            client.replay(order).await?;
            self.saw(format!("The order that was {step} is live."), &client.history(order).await?);
        }
        stranded.iter().try_for_each(|(order, _)| scratch.sent_once(order.reference).map(drop))?;
        Ok("Orders stranded at 4 steps by kill -9 all went live, each sent once.".into())
    }

    pub(super) async fn duplicate_deliveries(&mut self) -> Result<String> {
        let scratch @ Scratch { client, broker, ledger, .. } = self.scratch;
        let losers = async || {
            let claims = ledger.metric("ledger_claims_lost_total", &[]).await?;
            anyhow::Ok((claims, ledger.metric("ledger_commands_dropped_total", &[]).await?))
        };
        let before = losers().await?;
        let mut orders = Vec::new();
        for _ in 0..RACING_ORDERS {
            let order = client.submit(scratch.order()).await?;
            for topic in [Topic::Intents, Topic::Commands(VENUE.into())] {
                broker.repeat(&topic, order.reference, COPIES).await?;
            }
            orders.push(order);
        }
        self.note(format!(
            "With two dispatchers and two adapters running, the announcement and the command of each of \
             {RACING_ORDERS} orders were put on Kafka {COPIES} more times."
        ));

        // One account's messages keep their order, so this one is behind every copy.
        self.live_order().await?;
        let (claims, permits) = eventually(async || {
            let (now, copies) = (losers().await?, (RACING_ORDERS * COPIES) as f64);
            let (claims, permits) = (now.0 - before.0, now.1 - before.1);
            ensure!(
                claims.min(permits) >= copies,
                "Of {copies} copies, {claims} lost a claim and {permits} a permit."
            );
            Ok((claims, permits))
        })
        .await?;
        for order in &orders {
            client.reaches(order, State::VenueConfirmedLive).await?;
            let (epoch, history) =
                (scratch.sent_once(order.reference)?.claim_epoch, client.history(order).await?);
            let latest = history.steps.iter().map(|step| step.claim_epoch).max().unwrap_or_default();
            // FIX has no field for the epoch.
            let is_latest = latest == epoch || scratch.venue.fix().is_some();
            history.require(
                is_latest,
                format_args!("the last claim at epoch {epoch}, which the venue was told"),
            )?;
            self.saw(format!("{} was sent once, at claim epoch {latest}.", order.reference), &history);
        }
        Ok(format!(
            "Repeated deliveries lost {claims} claims and {permits} permits; each order was sent once."
        ))
    }
}
