//! Controls 12 and 13: who may see an order, and who is told when one is in doubt.

use super::Drill;
use crate::scratch::Scratch;
use crate::wait::eventually;
use anyhow::{Context, Result, bail, ensure};
use domain::Keep;
use protocol::gate::unmet_controls;
use protocol::venue::Outcome;
use serde_json::{Value, json};
use setup::TenantSetup;

const UNKNOWN_AGE: &str = "ledger_unknown_oldest_age_seconds";
const INCIDENTS: &str = "ledger_incidents_open";

impl<'a> Drill<'a> {
    pub(super) async fn planted_ids(&mut self) -> Result<String> {
        let scratch @ Scratch { client, proxy, broker, marker, .. } = self.scratch;
        // Refusals and doubts are what gets logged.
        let order = self.stranded_order().await?;
        for (side, status) in [("sell", 409), (marker, 400)] {
            let mut request = order.request.clone();
            request["side"] = json!(side);
            client.post(&request).await?.read::<Value>(&[status])?;
        }
        let logs = || String::from_iter(scratch.replicas().map(|replica| replica.log()));
        let sample = eventually(async || {
            let line =
                logs().lines().find(|line| line.contains(&order.reference.to_string())).map(str::to_owned);
            line.context("No log mentions the UNKNOWN order, so a search would prove nothing.")
        });
        self.quote("A log names an order by its ref alone.", &sample.await?);

        let mut metrics = String::new();
        for replica in scratch.replicas() {
            metrics += &replica.metrics().await?;
        }
        let messages = broker.messages().into_iter().map(|(_, envelope)| json!(envelope).to_string());
        let places = [
            ("log lines, at the most detailed level", logs()),
            (
                "lines of PostgreSQL's log",
                std::fs::read_to_string(scratch.dir.path().join("postgres/server.log"))?,
            ),
            ("lines of metrics", metrics),
            ("Kafka messages", Vec::from_iter(messages).join("\n")),
            ("requests to the venue", proxy.traffic().requests.join("\n")),
        ];
        for (place, text) in places {
            ensure!(!text.is_empty(), "There are no {place}, so a search would prove nothing.");
            ensure!(!text.contains(marker), "A client id appears among the {place}.");
            ensure!(!text.contains(client.0.token()), "An API key appears among the {place}.");
            self.note(format!("Neither `{marker}` nor the API key is in {} {place}.", text.lines().count()));
        }

        let found = "No planted id reached a log, metric, Kafka or the venue.";
        let Some(TenantSetup { owners, retention, .. }) = self.tenant_meeting(12)? else {
            return Ok(found.into());
        };
        let [audit, personal] =
            [retention.audit_detail, retention.personal_data].map(|it| it.map(spell).unwrap_or_default());
        self.note(format!("Audit detail is kept {audit}, and personal data {personal}."));
        Ok(format!("{found} Data owner: {}.", owners.data.as_deref().unwrap_or_default()))
    }

    pub(super) async fn signals_rise(&mut self) -> Result<String> {
        let Scratch { ledger, proxy, venue, .. } = self.scratch;
        let rises = async |name: &str, labels: &[(&str, &str)], from: f64| {
            eventually(async || {
                let now = ledger.metric(name, labels).await?;
                ensure!(now > from, "`{name}` did not rise above {from}.");
                Ok(now)
            })
            .await
        };
        let (live, _) = self.live_order().await?;
        self.stranded_order().await?;
        let young = rises(UNKNOWN_AGE, &[], 0.).await?;
        let older = rises(UNKNOWN_AGE, &[], young + 0.5).await?;
        self.note(format!("While an order was UNKNOWN, `{UNKNOWN_AGE}` rose from {young:.1} to {older:.1}."));

        // This fails at once, and with the reason, on a venue that cannot be audited.
        match venue.fix() {
            Some(_) => venue.query(live.reference).await?.is(Outcome::Found)?,
            None => drop(venue.snapshot_page("").await?),
        }
        let misstated = if venue.fix().is_some() {
            "status reports denied open orders"
        } else {
            "a snapshot misstated a position"
        };
        let kind = [("kind", "position_mismatch")];
        let before = ledger.metric(INCIDENTS, &kind).await?;
        proxy.inject(|faults| faults.misstate_snapshot = true);
        let after = rises(INCIDENTS, &kind, before).await?;
        self.note(format!("When {misstated}, `{INCIDENTS}` rose from {before} to {after}."));

        let found = "The unknown-age and disagreement signals rose.";
        let Some(TenantSetup { owners, .. }) = self.tenant_meeting(13)? else { return Ok(found.into()) };
        let [on_call, order_state] =
            [&owners.on_call, &owners.order_state].map(|it| it.as_deref().unwrap_or_default());
        self.note(format!("The owner of order state from end to end is {order_state}."));
        Ok(format!("{found} On call: {on_call}."))
    }

    /// The tenant under test, if there is one. It fails if that tenant has not stated what the control needs.
    fn tenant_meeting(&self, control: u8) -> Result<Option<&'a TenantSetup>> {
        let mut unmet = self.tenant.into_iter().flat_map(|it| unmet_controls(&it.owners, it.retention));
        match unmet.find(|(number, _)| *number == control) {
            Some((_, why)) => bail!(why),
            None => Ok(self.tenant),
        }
    }
}

fn spell(keep: Keep) -> String {
    match keep {
        Keep::For(time) if time.num_days() > 1 => format!("for {} days", time.num_days()),
        Keep::For(time) => format!("for {} s", time.num_seconds()),
        Keep::Forever => "for ever".into(),
    }
}
