//! The run over FIX: its venue, its own faults, and what operators must do there by hand.

use crate::checker::VenueOrder;
use crate::faults::happens;
use crate::stage::{FEE_RATE, OPTION, Stage};
use anyhow::{Context, Result, ensure};
use rand::RngExt;
use rand::rngs::StdRng;
use rig::{FixVenue, Proxy, Service};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;
use tokio::time::sleep;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/fix-venue");
/// The venue takes a fee's currency from what follows a hyphen, so the derivatives have none.
pub const SYMBOLS: [&str; 4] = ["BTC-USD", "ETH-USD", "BTCPERP", "BTCCALL"];
/// An intent that has been UNKNOWN for this long, with no fault in force, is no longer on its way.
const PATIENCE: chrono::TimeDelta = chrono::TimeDelta::seconds(10);
/// So many fit a request's body.
const REFS_PER_PROPOSAL: usize = 5_000;

pub struct Fix {
    pub venue: FixVenue,
    pub line: Proxy,
}

impl Fix {
    pub async fn start(dir: &Path) -> Result<Self> {
        let venue = FixVenue::launch(SCRIPT.as_ref(), dir, "4.4", &["--fee-rate", FEE_RATE]).await?;
        let fix = Self { line: Proxy::before(venue.address()).await?, venue };
        fix.move_prices(&mut rand::make_rng()).await?;
        Ok(fix)
    }

    pub fn table(&self) -> String {
        format!(
            "[venues.sandbox]\nurl = 'fix://{}'\nescalate_after = '5s'\n[venues.sandbox.fix]\nversion = '4.4'\n\
             sender_comp_id = 'LEDGER'\ntarget_comp_id = 'VENUE'\nheartbeat_seconds = 5\nstatus_requests_per_second = 300\n\
             features = ['stop', 'gtd', 'day', 'quote_quantity', 'reduce_only']\nreduce_only = {{ 18 = 'E' }}\n",
            self.line.address()
        )
    }

    /// Fills some resting orders, the larger ones in part.
    pub async fn move_prices(&self, rng: &mut StdRng) -> Result<()> {
        for symbol in SYMBOLS {
            let price = format!("{}.{:02}", rng.random_range(63_990..64_000), rng.random_range(0..100));
            self.venue
                .post("/price", json!({"symbol": symbol, "price": price, "available": "0.006"}))
                .await?;
        }
        Ok(())
    }

    pub async fn arrivals(&self) -> Result<HashMap<String, u32>> {
        Ok(serde_json::from_value(self.venue.get("/arrivals").await?)?)
    }

    pub async fn orders(&self) -> Result<Vec<VenueOrder>> {
        let Value::Array(orders) = self.venue.get("/orders").await? else {
            anyhow::bail!("the orders are no list")
        };
        let convert = |mut order: Value| {
            let (tenant, account) =
                order["account"].as_str().and_then(|it| it.split_once(':')).context("no account")?;
            let status = match order["status"].as_str() {
                Some("new") => "live",
                Some("partially_filled") => "partial",
                Some("expired") => "canceled",
                other => other.unwrap_or_default(),
            };
            let instrument = match order["symbol"].as_str() {
                Some("BTCPERP") => "BTC-PERP",
                Some("BTCCALL") => OPTION,
                other => other.unwrap_or_default(),
            };
            order = json!({
                "tenant": tenant, "account": account, "ref": order["first_cl_ord_id"], "instrument": instrument,
                "status": status, "side": order["side"], "quantity": order["quantity"], "price": order["price"],
                "filled_quantity": order["cum_qty"], "filled_notional": order["notional"], "fees": {"USD": order["fees"]},
            });
            Ok(serde_json::from_value(order)?)
        };
        orders.into_iter().map(convert).collect()
    }

    /// It replays its whole journal, which late in a long run can outlast one wait.
    pub async fn restart_venue(&self) -> Result<()> {
        self.venue.kill();
        if self.venue.start().await.is_err() { self.venue.start().await } else { Ok(()) }
    }

    pub async fn crash_after_acting(&self) -> Result<bool> {
        // Orders keep coming, so the venue may crash before it has answered this.
        self.venue.post("/faults", json!({"crash_after_acting": true, "msg_types": ["D"]})).await.ok();
        let has_crashed = happens(async || self.venue.pid().is_none()).await;
        self.restart_venue().await.map(|()| has_crashed)
    }
}

/// Whichever replica has the session dies, while the other stands by.
pub async fn kill_owner(stage: &Stage) -> Result<bool> {
    for adapter in stage.ledger.replicas_of(Service::VenueAdapter) {
        if !is_logged_on(stage).await {
            return Ok(false);
        }
        adapter.restart().await?;
    }
    Ok(true)
}

/// The venue sends its last reports again.
pub async fn rewind_inbound(stage: &Stage) -> Result<bool> {
    if !is_logged_on(stage).await {
        return Ok(false);
    }
    let next =
        session(stage).await?["next_inbound"].as_u64().unwrap_or_default().saturating_sub(2_000).max(1);
    stage.act(0, "venues/sandbox/session", json!({"next_inbound": next, "reason": "chaos"})).await?;
    Ok(true)
}

/// The database goes back a few seconds, and nobody tells the ledger. An operator then sets the numbers.
pub async fn restore_database(stage: &Stage, fix: &Fix) -> Result<bool> {
    if !is_logged_on(stage).await {
        return Ok(false);
    }
    stage
        .restore_postgres(async {
            is_logged_on(stage).await;
            sleep(Duration::from_secs(3)).await;
        })
        .await?;
    let is_stopped = async || session(stage).await.is_ok_and(|session| session["state"] == "stopped");
    ensure!(happens(is_stopped).await || happens(is_stopped).await, "the session did not notice the restore");
    let expected = fix.venue.get("/session").await?["next_inbound"].clone();
    stage.act(0, "venues/sandbox/session", json!({"next_outbound": expected, "reason": "restored"})).await?;
    Ok(true)
}

/// FIX has no fence, so operators attest that the venue never had an intent. One that it had and never answered is
/// settled by closing its order.
pub async fn work_escalations(stage: &Stage, fix: &Fix) -> Result<()> {
    if !is_logged_on(stage).await {
        return Ok(());
    }
    let before = chrono::Utc::now() - PATIENCE;
    let (mut overdue, mut path) = (Vec::new(), "escalations?limit=1000".to_owned());
    loop {
        let page = stage.read_as_operator(&path).await?;
        for intent in page["escalations"].as_array().into_iter().flatten() {
            if intent["changed_at"].as_str().unwrap_or_default().parse::<chrono::DateTime<chrono::Utc>>()?
                <= before
            {
                overdue.push(intent.clone());
            }
        }
        let cursor = &page["next_cursor"];
        if cursor.is_null() {
            break;
        }
        path = format!("escalations?limit=1000&cursor={}", cursor.to_string().trim_matches('"'));
    }
    if overdue.is_empty() {
        return Ok(());
    }
    let (arrivals, mut absent) = (fix.arrivals().await?, Vec::new());
    for intent in &overdue {
        let text = |name: &str| intent[name].as_str().unwrap_or_default();
        let is_at_venue = arrivals.contains_key(text("ref"))
            && (text("kind") != "place" || fix.venue.get(&format!("/orders/{}", text("ref"))).await.is_ok());
        if !is_at_venue {
            absent.push(text("ref"));
        } else if text("kind") != "place" {
            let path = format!("tenants/{}/intents/{}/cancel", text("tenant"), text("target"));
            // Evidence may overtake this and the steps below, which then fail.
            stage.act(0, &path, json!({"reason": "chaos"})).await.ok();
        }
    }
    for refs in absent.chunks(REFS_PER_PROPOSAL) {
        let fences = json!({"select": {"refs": refs}, "evidence": "The venue has none of these requests."});
        if let Ok(proposal) = stage.act(0, "escalations/fences", fences).await {
            let approve = format!("proposals/{}/approve", proposal["id"]);
            stage.act(1, &approve, json!({"reason": "checked"})).await.ok();
        }
    }
    Ok(())
}

async fn session(stage: &Stage) -> Result<Value> {
    Ok(stage.read_as_operator("sessions").await?["sessions"][0].take())
}

pub async fn is_logged_on(stage: &Stage) -> bool {
    let asked_at = chrono::Utc::now();
    // The state of an owner that has died stands for a while.
    let is_fresh =
        |session: &Value| session["checked_at"].as_str().and_then(|at| at.parse().ok()) > Some(asked_at);
    happens(async || session(stage).await.is_ok_and(|it| it["state"] == "logged_on" && is_fresh(&it))).await
}
