//! One binary's ledger, and the calls that its users make.

use crate::Notes;
use anyhow::{Context, Result, ensure};
use reqwest::Method;
use rig::{Ledger, LedgerPlan, Postgres, ReferenceVenue, Service};
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};

const TIMEOUT: Duration = Duration::from_secs(60);
/// The secrets that are API keys. All others are operators' tokens.
const KEYS: [&str; 4] = ["acme", "acme-reader", "acme-revoked", "real"];

pub async fn launch_venue(binary: &Path, dir: &Path) -> Result<ReferenceVenue> {
    ReferenceVenue::launch(binary, dir, &["--control", "--house", "--fee-rate", "0.001"]).await
}

pub struct Stage {
    pub plan: LedgerPlan,
    pub notes: Notes,
    pub venue_url: String,
    intake_url: String,
    console_url: String,
    http: reqwest::Client,
}

impl Stage {
    pub fn new(
        binary: &Path,
        dir: &Path,
        postgres: &Postgres,
        venue: &ReferenceVenue,
        kafka: &str,
        notes: Notes,
    ) -> Self {
        let url = venue.url();
        // `real` has no `fee_allowance`, as the release allowed. Applying the file again must still work.
        let tenant_file = format!(
            "[venues.sandbox]\nurl = '{url}'\ntest_url = '{url}/test'\nescalate_after = '10ms'\n\
             [tenants.acme]\nsandbox = true\nretention.audit_detail = '1000y'\n\
             markets.BTC-USD = {{ venue = 'sandbox', tick = '0.01', lot = '0.001', fee_allowance = '0.001' }}\n\
             [tenants.real]\nmarkets.BTC-USD = {{ venue = 'sandbox', tick = '1', lot = '0.001' }}\n"
        );
        let plan = LedgerPlan {
            binary: binary.into(),
            dir: dir.into(),
            database_url: postgres.url(),
            kafka: kafka.into(),
            topic_prefix: format!("upgrade-{:x}.", rand::random::<u64>()),
            tenant_file,
            replicas: 1,
            env: Vec::new(),
        };
        let http = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0).timeout(TIMEOUT).build();
        let http = http.expect("the settings are valid");
        Self { plan, notes, venue_url: url, intake_url: String::new(), console_url: String::new(), http }
    }

    /// The same database, topics and users under another binary.
    pub fn upgraded(&self, binary: &Path, dir: &Path) -> Self {
        Self {
            plan: LedgerPlan { binary: binary.into(), dir: dir.into(), ..self.plan.clone() },
            notes: self.notes.clone(),
            venue_url: self.venue_url.clone(),
            intake_url: String::new(),
            console_url: String::new(),
            http: self.http.clone(),
        }
    }

    /// Runs `migrate` and applies the tenant file. No service runs yet.
    pub async fn prepare(&mut self) -> Result<Ledger> {
        let ledger = Ledger::prepare(self.plan.clone()).await?;
        self.intake_url = ledger.replica(Service::Intake, 0).url();
        self.console_url = ledger.replica(Service::Console, 0).url();
        Ok(ledger)
    }

    fn request(&self, who: &str, method: Method, path: &str) -> reqwest::RequestBuilder {
        let url = if KEYS.contains(&who) { &self.intake_url } else { &self.console_url };
        self.http.request(method, format!("{url}{path}")).bearer_auth(&self.notes.secrets[who])
    }

    pub async fn get(&self, who: &str, path: &str) -> Result<(u16, Value)> {
        read(self.request(who, Method::GET, path)).await
    }

    pub async fn try_post(&self, who: &str, path: &str, body: &Value) -> Result<(u16, Value)> {
        read(self.request(who, Method::POST, path).json(body)).await
    }

    pub async fn post(&self, who: &str, path: &str, body: Value) -> Result<Value> {
        let (status, reply) = self.try_post(who, path, &body).await?;
        ensure!(status < 300, "{path} answered {status}: {reply}");
        Ok(reply)
    }

    /// A call to the venue's control endpoint.
    pub async fn control(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        let request = self.http.request(method, format!("{}/control/{path}", self.venue_url));
        let (status, reply) = read(request.json(&body)).await?;
        ensure!(status < 300, "/control/{path} answered {status}: {reply}");
        Ok(reply)
    }

    pub async fn set_faults(&self, faults: Value) -> Result<()> {
        self.control(Method::PATCH, "faults", faults).await.map(drop)
    }

    pub async fn intent(&self, id: &str) -> Result<Value> {
        Ok(self.get("acme", &format!("/v1/intents/{id}")).await?.1)
    }

    pub async fn reaches(&self, id: &str, state: &str) -> Result<Value> {
        eventually(async || {
            let intent = self.intent(id).await?;
            ensure!(intent["state"] == state, "`{id}` is not {state}: {intent}");
            Ok(intent)
        })
        .await
    }

    pub async fn fill_at_venue(&self, id: &str, quantity: &str) -> Result<()> {
        let fill = json!({"tenant": "acme", "ref": self.intent(id).await?["ref"], "quantity": quantity});
        self.control(Method::POST, "fill", fill).await.map(drop)
    }

    /// The ids and the data of acme's events after the noted cursor, up to the first that is `last`.
    pub async fn events_until(&self, last: impl Fn(&str, &Value) -> bool) -> Result<Vec<(String, Value)>> {
        let request =
            self.request("acme", Method::GET, "/v1/events").header("Last-Event-ID", &self.notes.cursor);
        let (mut stream, mut text, mut events) = (request.send().await?, String::new(), Vec::new());
        loop {
            text += str::from_utf8(&stream.chunk().await?.context("the stream ended")?)?;
            while let Some((frame, rest)) = text.split_once("\n\n") {
                let field = |name| frame.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
                ensure!(field("event:") != Some("reset"), "the cursor is no longer known");
                if let Some((id, data)) = field("id:").zip(field("data:")) {
                    events.push((id.to_owned(), serde_json::from_str(data)?));
                    if events.last().is_some_and(|(id, data)| last(id, data)) {
                        return Ok(events);
                    }
                }
                text = rest.into();
            }
        }
    }
}

async fn read(request: reqwest::RequestBuilder) -> Result<(u16, Value)> {
    let response = request.send().await?;
    let status = response.status().as_u16();
    Ok((status, serde_json::from_str(&response.text().await?).unwrap_or_default()))
}

pub async fn eventually<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt().await {
            Err(_) if started.elapsed() < TIMEOUT => tokio::time::sleep(Duration::from_millis(50)).await,
            outcome => return outcome,
        }
    }
}
