//! Commands to send, an engine to send them to, and a venue on a loopback port.

use client::faults::VenueControl;
use domain::{Decimal, Record, Ref, Timestamp};
use intent_ledger_reference_venue::engine::IncomingCommand;
use intent_ledger_reference_venue::engine::{Engine, Member, Rules};
use intent_ledger_reference_venue::{Settings, run};
use protocol::venue::{Answer, Outcome};
use reqwest::{Method, RequestBuilder};
use runtime::Shutdown;
use serde_json::{Value, json};
use std::path::Path;
use std::time::Duration;
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

pub const MEMBER: Member = Member(1);
pub const NOW: Timestamp = Timestamp::UNIX_EPOCH;
pub const TOKEN: &str = "first-ledger";
pub const TIMEOUT: Duration = Duration::from_secs(30);

pub fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

pub fn reference(number: u32) -> Ref {
    Ref(u128::from(number).to_be_bytes())
}

/// `base` with the fields of `changes`.
pub fn with(mut base: Value, changes: Value) -> Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

fn command(number: u32, fields: Value) -> Value {
    let identity = json!({
        "tenant": "acme", "ref": reference(number), "payload_hash": "ab".repeat(32), "claim_epoch": 1,
        "account": "demo", "instrument": "BTC-USD",
    });
    with(identity, fields)
}

pub fn order(number: u32, side: &str, quantity: &str, price: &str) -> Value {
    command(
        number,
        json!({"kind": "place", "side": side, "order_type": "limit", "quantity": quantity, "price": price}),
    )
}

pub fn cancel(number: u32, target: u32) -> Value {
    command(number, json!({"kind": "cancel", "target_ref": reference(target)}))
}

pub fn amend(number: u32, target: u32, version: u64, changes: Value) -> Value {
    let fields = json!({"kind": "amend", "target_ref": reference(target), "expected_version": version});
    with(command(number, fields), changes)
}

/// A record in a few words: "partial v2 0.5 for 50", "applied" or "rejected expired".
pub fn gist(record: &Record) -> String {
    match (&record.reason, &record.filled_quantity, &record.filled_notional) {
        (Some(reason), ..) => format!("{} {}", record.status, reason.code),
        (None, Some(filled), Some(notional)) => {
            format!("{} v{} {filled} for {notional}", record.status, record.version)
        }
        _ => record.status.to_string(),
    }
}

pub struct Market(pub Engine);

impl Market {
    pub fn new() -> Self {
        Self::with(Rules::default())
    }

    pub fn with(rules: Rules) -> Self {
        Self(Engine::new("journal", rules))
    }

    pub fn answer(&mut self, command: Value) -> Answer {
        self.0.command(MEMBER, &serde_json::from_value::<IncomingCommand>(command).unwrap(), NOW)
    }

    /// The gist of the record of a first arrival.
    pub fn send(&mut self, command: Value) -> String {
        let answer = self.answer(command);
        assert_eq!(answer.outcome, Outcome::Accepted);
        gist(&answer.record.unwrap())
    }

    pub fn record(&self, number: u32) -> Record {
        self.0.record(MEMBER, "acme", reference(number)).unwrap()
    }

    pub fn gist(&self, number: u32) -> String {
        gist(&self.record(number))
    }

    /// Read as the ledger reads it, so every record must be one that it can book.
    pub fn feed(&self) -> Vec<Record> {
        let mut records = Vec::new();
        while records.len() < self.0.feed_end(MEMBER) as usize {
            let page = self.0.reports(MEMBER, records.len() as u64).unwrap();
            records.extend(page.reports.iter().map(|json| Record::parse(json.get()).unwrap()));
        }
        records
    }
}

pub fn settings(dir: &Path) -> Settings {
    Settings {
        data_dir: dir.into(),
        tokens: vec![TOKEN.into(), "second-ledger".into()],
        control: true,
        house: true,
        fee_rate: Decimal::zero(),
        fee_asset: "USD".into(),
    }
}

pub struct Server {
    pub control: VenueControl,
    pub token: &'static str,
    url: String,
    http: reqwest::Client,
    shutdown: Shutdown,
    task: JoinHandle<anyhow::Result<()>>,
}

impl Server {
    pub async fn start(settings: Settings) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shutdown = Shutdown::new();
        Self {
            control: VenueControl::new(&url, Some(TOKEN)),
            token: TOKEN,
            url,
            http: reqwest::Client::builder().no_proxy().timeout(TIMEOUT).build().unwrap(),
            task: tokio::spawn(run(settings, listener, shutdown.clone())),
            shutdown,
        }
    }

    /// Why a venue with these settings does not start.
    pub async fn refusal(settings: Settings) -> String {
        let ended = tokio::time::timeout(TIMEOUT, Self::start(settings).await.task).await;
        format!("{:#}", ended.expect("the venue started").unwrap().unwrap_err())
    }

    pub async fn stop(self) {
        self.shutdown.cancel();
        drop((self.http, self.control));
        self.task.await.unwrap().unwrap();
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).bearer_auth(self.token)
    }

    pub async fn call(&self, method: Method, path: &str, body: Value) -> (u16, Value) {
        let response = self.request(method, path).json(&body).send().await.unwrap();
        (response.status().as_u16(), response.json().await.unwrap_or_default())
    }

    pub async fn get(&self, path: &str) -> (u16, Value) {
        self.call(Method::GET, path, Value::Null).await
    }

    pub async fn try_send(&self, commands: &[Value]) -> reqwest::Result<reqwest::Response> {
        self.request(Method::POST, "/v1/commands").json(&json!({"commands": commands})).send().await
    }

    /// The answers.
    pub async fn send(&self, commands: &[Value]) -> Vec<Value> {
        let response = self.try_send(commands).await.unwrap().error_for_status().unwrap();
        response.json::<Value>().await.unwrap()["answers"].as_array().unwrap().clone()
    }

    /// The outcome of a "query" or a "fence".
    pub async fn ask(&self, verb: &str, number: u32) -> Value {
        let (_, reply) = self.call(Method::POST, &format!("/v1/{verb}"), question(number)).await;
        reply["answers"][0]["outcome"].clone()
    }

    pub async fn feed(&self) -> Vec<Value> {
        self.get("/v1/reports?after=0").await.1["reports"].as_array().unwrap().clone()
    }
}

pub fn question(number: u32) -> Value {
    json!({"intents": [{"tenant": "acme", "ref": reference(number), "claim_epoch": 1}]})
}
