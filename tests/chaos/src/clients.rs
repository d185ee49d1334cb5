//! Clients that repeat a request under its ids, at either intake, until each intent has an answer.

use crate::Options;
use crate::stage::{ACCOUNTS, OPTION, PERPETUAL, Stage, TENANTS};
use anyhow::{Result, bail, ensure};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rig::Service;
use serde::Deserialize;
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::time::{Instant, sleep, sleep_until};

/// Faults never keep a request from its answer for this long.
const GIVE_UP: Duration = Duration::from_secs(180);

/// The tag of the orders that each account's dead man's switch covers.
pub const GUARDED: &str = "guarded";
/// Both of a `gtd` order and of a switch. Some faults outlast it.
pub const LIFETIME_SECONDS: u32 = 2;

/// As much of an intent as the checker needs.
#[derive(Deserialize)]
pub struct Intent {
    pub intent_id: Option<String>,
    #[serde(rename = "ref")]
    pub reference: String,
    pub kind: String,
    pub state: String,
    pub reason: Option<Reason>,
    pub payload: Option<Payload>,
}

#[derive(Deserialize)]
pub struct Payload {
    pub target: Option<String>,
    pub tag: Option<String>,
}

#[derive(Deserialize)]
pub struct Reason {
    pub code: String,
}

/// What one reply said about one intent.
pub struct Told {
    pub tenant: usize,
    pub intent: Intent,
}

pub async fn trade(stage: &Stage, options: &Options, is_over: &AtomicBool) -> Result<Vec<Told>> {
    let traders = (0..stage.keys.len()).flat_map(|tenant| ACCOUNTS.map(|account| (tenant, account))).zip(1..);
    let traders = traders.map(|((tenant, account), number)| {
        let rng = StdRng::seed_from_u64(options.seed ^ (number << 32));
        Trader {
            stage,
            tenant,
            account,
            rng,
            made: 0,
            resting: Vec::new(),
            at_risk: Vec::new(),
            told: Vec::new(),
        }
    });
    let each = Duration::from_secs((stage.keys.len() * ACCOUNTS.len()) as u64) / options.rate;
    let trading = futures_util::future::try_join_all(traders.map(|trader| trader.run(each, is_over)));
    tokio::select! {
        told = trading => Ok(told?.into_iter().flatten().collect()),
        never = set_reference_prices(stage) => never,
    }
}

async fn set_reference_prices<T>(stage: &Stage) -> T {
    let url = format!("{}/v1/tenants/{}/reference-prices", stage.url_of(Service::Console, 0), TENANTS[1]);
    loop {
        let request =
            stage.http.put(&url).bearer_auth(&stage.operators[0]).json(&json!({"BTC-USD": "63995"}));
        // A fault may fail it, and the next one makes up for that.
        request.timeout(Duration::from_secs(3)).send().await.ok();
        sleep(Duration::from_secs(5)).await;
    }
}

struct Trader<'a> {
    stage: &'a Stage,
    tenant: usize,
    account: &'static str,
    rng: StdRng,
    made: u32,
    resting: Vec<String>,
    /// Intents whose receipts a restore may take away. They are submitted again after it.
    at_risk: Vec<Value>,
    told: Vec<Told>,
}

impl Trader<'_> {
    async fn run(mut self, each: Duration, is_over: &AtomicBool) -> Result<Vec<Told>> {
        let started = Instant::now();
        while !is_over.load(Ordering::Relaxed) {
            // One that a fault has held up catches up with larger batches.
            let overdue = (started.elapsed().as_secs_f64() / each.as_secs_f64()) as u32;
            let size = self.rng.random_range(1..20) + overdue.saturating_sub(self.made).min(100);
            let intents: Vec<_> = (0..size).map(|_| self.next_intent()).collect();
            self.retry_after_restore().await?;
            self.submit(intents.clone()).await?;
            if self.rng.random_ratio(1, 10) {
                // As if the reply had been lost.
                self.submit(intents).await?;
            }
            self.renew_switch().await;
            sleep_until(started + each * self.made).await;
        }
        self.retry_after_restore().await?;
        let ended = Instant::now();
        while !self.renew_switch().await {
            ensure!(ended.elapsed() < GIVE_UP, "a switch could not be armed in {GIVE_UP:?}");
            sleep(Duration::from_millis(100)).await;
        }
        Ok(self.told)
    }

    async fn retry_after_restore(&mut self) -> Result<()> {
        if self.stage.restore_steps.load(Ordering::Relaxed).is_multiple_of(2) {
            for intents in std::mem::take(&mut self.at_risk).chunks(100) {
                self.submit(intents.into()).await?;
            }
        }
        Ok(())
    }

    async fn renew_switch(&mut self) -> bool {
        let intake = self.stage.url_of(Service::Intake, self.rng.random_range(0..2));
        let request = self.stage.http.put(format!("{intake}/v1/accounts/{}/cancel-all-after", self.account));
        let request = request.bearer_auth(&self.stage.keys[self.tenant]).timeout(Duration::from_secs(1));
        let reply = request.json(&json!({"seconds": LIFETIME_SECONDS, "tag": GUARDED})).send().await;
        reply.is_ok_and(|reply| reply.status().is_success())
    }

    /// Both tenants use the same ids, so a ledger that mixed them up would show it.
    fn next_intent(&mut self) -> Value {
        self.made += 1;
        let (id, account, rng) = (format!("{}-{}", self.account, self.made), self.account, &mut self.rng);
        let (side, quantity) =
            (if rng.random() { "buy" } else { "sell" }, format!("0.00{}", rng.random_range(10..99)));
        let near_the_touch = format!("{}.{:02}", rng.random_range(63_988..64_002), rng.random_range(0..100));
        match (rng.random_range(0..1_000), self.resting.last().cloned()) {
            (0, _) => json!({"intent_id": id, "kind": "cancel_all", "account": account}),
            (1..60, Some(target)) => {
                self.resting.pop();
                json!({"intent_id": id, "kind": "cancel", "target": target})
            }
            (60..100, Some(target)) => {
                json!({"intent_id": id, "kind": "amend", "target": target, "expected_version": 1, "price": near_the_touch})
            }
            (draw, _) => {
                let time_in_force = if draw < 400 { "gtc" } else { "ioc" };
                self.resting.extend((draw < 200).then(|| id.clone()));
                let other = ["ETH-USD", PERPETUAL, OPTION].get(rng.random_range(0..25));
                let mut order = json!({
                    "intent_id": id, "account": account, "instrument": other.unwrap_or(&"BTC-USD"), "side": side,
                    "order_type": "limit", "quantity": quantity, "price": near_the_touch, "time_in_force": time_in_force,
                });
                let stop_price = rng.random_range(63_988..64_002);
                let expiry = chrono::Utc::now() + Duration::from_secs(LIFETIME_SECONDS.into());
                let changes = match draw {
                    200..230 => json!({"order_type": "stop", "stop_price": stop_price}),
                    230..260 => json!({"order_type": "stop_limit", "stop_price": stop_price}),
                    260..290 => json!({"time_in_force": "day"}),
                    290..320 => json!({"time_in_force": "gtd", "expires_at": expiry}),
                    320..370 => json!({"tag": GUARDED}),
                    390..430 => json!({"reduce_only": true}),
                    430..480 => {
                        json!({"order_type": "market", "side": "buy", "quantity": null, "quote_quantity": 100})
                    }
                    _ => json!({}),
                };
                changes
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(name, value)| order[name] = value.clone());
                order
            }
        }
    }

    async fn submit(&mut self, mut unanswered: Vec<Value>) -> Result<()> {
        #[derive(Deserialize)]
        struct Results {
            results: Vec<Item>,
        }
        #[derive(Deserialize)]
        struct Item {
            status: u16,
            body: Box<serde_json::value::RawValue>,
        }

        let started = Instant::now();
        while !unanswered.is_empty() {
            ensure!(started.elapsed() < GIVE_UP, "a client got no answer in {GIVE_UP:?}");
            let url = format!(
                "{}/v1/intents/batch",
                self.stage.url_of(Service::Intake, self.rng.random_range(0..2))
            );
            let request = self.stage.http.post(url).bearer_auth(&self.stage.keys[self.tenant]);
            let request =
                if self.rng.random_ratio(1, 5) { request.header("prefer", "wait=1") } else { request };
            let step = self.stage.restore_steps.load(Ordering::Relaxed);
            let reply = async {
                request
                    .timeout(Duration::from_secs(3))
                    .json(&json!({"intents": unanswered}))
                    .send()
                    .await?
                    .error_for_status()?
                    .json()
                    .await
            };
            match reply.await {
                Ok(Results { results }) => {
                    let is_at_risk =
                        step % 2 == 1 || self.stage.restore_steps.load(Ordering::Relaxed) != step;
                    for (intent, item) in std::mem::take(&mut unanswered).into_iter().zip(results) {
                        match item.status {
                            200 | 202 | 422 if is_at_risk => self.at_risk.push(intent),
                            200 | 202 | 422 => self.told.push(Told {
                                tenant: self.tenant,
                                intent: serde_json::from_str(item.body.get())?,
                            }),
                            429 | 503 => unanswered.push(intent),
                            status => bail!("{intent} got {status}: {}", item.body),
                        }
                    }
                }
                Err(error)
                    if error.status().is_some_and(|status| status.is_client_error() && status != 429) =>
                {
                    bail!(error)
                }
                Err(_) => {}
            }
            if !unanswered.is_empty() {
                sleep(Duration::from_millis(100)).await;
            }
        }
        Ok(())
    }
}
