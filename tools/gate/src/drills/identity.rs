//! Controls 1, 2, 5 and 11: what makes two requests the same order.

use super::{Drill, venue_order_id};
use crate::scratch::{Scratch, Submitted};
use anyhow::{Context, Result};
use domain::{PayloadHash, State};
use protocol::client::Intent;
use protocol::venue::{Command, Outcome};
use rig::Service;
use serde_json::{Value, json};

impl Drill<'_> {
    pub(super) async fn identity_is_scoped_and_durable(&mut self) -> Result<String> {
        let Scratch { client, stranger, store, ledger, .. } = self.scratch;
        let order = client.submit(self.scratch.order()).await?;
        ledger.replica(Service::Intake, 0).restart().await?;
        self.saw("After kill -9 of the intake, the same id is a replay.", &client.replay(&order).await?);

        let hidden = stranger.look_up(&order).await?.read::<Value>(&[404])?;
        self.saw("Another tenant cannot see the id.", &hidden);
        let theirs = stranger.submit(order.request.clone()).await?.receipt;
        theirs.require(theirs.reference != order.reference, "an intent of the other tenant's own")?;
        self.saw("Under another tenant, which has no markets, the id names another intent.", &theirs);

        let refusal = store.try_to_break_identity(order.reference).await?.second_row;
        let refusal = refusal.context("PostgreSQL allowed a second row for one tenant and id.")?;
        self.quote("PostgreSQL itself refuses a second row for the tenant and id.", &refusal);
        Ok("An id outlived kill -9, was separate for another tenant, and is unique in PostgreSQL.".into())
    }

    pub(super) async fn changed_payload_conflicts(&mut self) -> Result<String> {
        let Scratch { client, store, venue, .. } = self.scratch;
        let order = client.submit(self.scratch.order()).await?;
        self.saw("The intent is recorded with the hash of its payload.", &order.receipt);

        let mut changed = order.request.clone();
        changed["quantity"] = json!(&venue.order.quantity * &2.into());
        let conflict = client.post(&changed).await?.read::<Value>(&[409])?;
        let names_it = conflict["code"] == "payload_conflict" && conflict["fields"] == json!(["quantity"]);
        conflict.require(names_it, "a `payload_conflict` that names `quantity`")?;
        self.saw("The same id with twice the quantity is a conflict.", &conflict);

        let replay = client.replay(&order).await?;
        replay.require(replay.payload_hash == order.receipt.payload_hash, "the first payload's hash")?;
        let refusal = store.try_to_break_identity(order.reference).await?.other_hash;
        let refusal = refusal.context("PostgreSQL allowed a change of an intent's hash.")?;
        self.quote("PostgreSQL itself refuses to change the hash.", &refusal);
        Ok("A changed quantity under a known id got 409, and PostgreSQL refused a new hash.".into())
    }

    pub(super) async fn two_gateways_one_order(&mut self) -> Result<String> {
        let Scratch { client, second_client, .. } = self.scratch;
        let request = self.scratch.order();
        let (first, second) =
            tokio::try_join!(client.submit(request.clone()), second_client.submit(request))?;
        let is_one = first.reference == second.reference && first.receipt.status != second.receipt.status;
        second.receipt.require(is_one, "one new intent and one replay of it")?;
        self.saw("One intent went to two intakes at once. The first said:", &first.receipt);
        self.saw("The second said:", &second.receipt);
        client.reaches(&first, State::VenueConfirmedLive).await?;

        // An `ioc` first: a venue that places it again is not left with an order that no ref can cancel.
        let mut fleeting = self.scratch.order();
        fleeting["time_in_force"] = json!("ioc");
        let fleeting = client.submit(fleeting).await?;
        client.verdict(&fleeting).await?;
        self.repeat_around_the_ledger(&fleeting, "`ioc`").await?;
        self.repeat_around_the_ledger(&first, "resting").await?;
        Ok("Two intakes made one order, and the venue refused repeats sent around the ledger.".into())
    }

    /// As a second gateway would, which shares no database with the first.
    async fn repeat_around_the_ledger(&mut self, order: &Submitted, kind: &str) -> Result<()> {
        let Scratch { client, venue, .. } = self.scratch;
        if let Some(fix) = venue.fix() {
            let message = self.scratch.proxy.traffic().fix_messages.get(&order.reference).cloned();
            let refusal = fix.refuses(message.context("The order was not sent.")?).await?;
            let why =
                format!("The {kind} order, sent to the venue again under its ClOrdID, became a second order");
            refusal.require(*refusal, "a reject").context(why)?;
            self.saw(format!("The {kind} order, sent again under its ClOrdID, is refused."), &refusal);
            return Ok(());
        }
        let (known, sent) = (client.read(order).await?, self.scratch.sent_once(order.reference)?);
        let repeats = [
            ("as it was", Outcome::Duplicate, sent.clone()),
            (
                "at a later epoch",
                Outcome::Duplicate,
                Command { claim_epoch: sent.claim_epoch + 1, ..sent.clone() },
            ),
            (
                "with another hash",
                Outcome::Conflict,
                Command { payload_hash: PayloadHash(rand::random()), ..sent },
            ),
        ];
        for (how, outcome, command) in repeats {
            let answer = venue.send(&command).await?;
            let why =
                format!("The command of the {kind} order, sent to the venue again {how}, was not refused");
            let record = answer.with_record(outcome).context(why)?;
            answer.require(
                record.venue_order_id.as_ref() == venue_order_id(&known),
                "the first order's record",
            )?;
            self.saw(format!("The command of the {kind} order, sent again {how}, is `{outcome}`."), &answer);
        }
        let open = venue.open_orders().await?;
        let count = open.iter().filter(|record| record.reference == order.reference).count();
        let expected = usize::from(known.state.is_open());
        open.require(count == expected, format_args!("{expected} open orders under {}", order.reference))
    }

    pub(super) async fn same_order_again(&mut self) -> Result<String> {
        let ((_, first), (_, second)) = (self.live_order().await?, self.live_order().await?);
        let id = |intent: &Intent| crate::api::shown(venue_order_id(intent).map_or("", |id| id));
        second.require(second.payload_hash == first.payload_hash, "the same hash as the first order's")?;
        second.require(id(&second) != id(&first), "a `venue_order_id` of its own")?;
        self.saw("The first order is live.", &first);
        self.saw("So is one with a new id and the same payload hash.", &second);
        Ok(format!("Two ids with one payload became the venue's orders {} and {}.", id(&first), id(&second)))
    }
}
