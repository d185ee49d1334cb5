//! A trading client, and the intents that it has submitted.

use super::wait::TIMEOUT;
use super::{Api, Reply, eventually};
use domain::{Basis, Decimal, Ref, State, Step, Timestamp};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use protocol::client::{Balance, Balances, History, Intent};
use serde_json::{Value, json};
use std::time::Instant;

pub fn new_id() -> String {
    format!("id-{:032x}", rand::random::<u128>())
}

pub fn decimal(text: &str) -> Decimal {
    text.parse().unwrap()
}

/// The order with a deadline that no outage or backlog in a test outlasts.
pub fn patient(order: Value) -> Value {
    with(order, json!({"not_after": seconds_from_now(600)}))
}

/// A limit order for BTC-USD. [`Tenant::complete`] gives it an id and an account.
pub fn buy(quantity: &str, price: &str) -> Value {
    json!({"instrument": "BTC-USD", "side": "buy", "order_type": "limit", "quantity": quantity, "price": price})
}

pub fn sell(quantity: &str, price: &str) -> Value {
    with(buy(quantity, price), json!({"side": "sell"}))
}

/// The time for a `not_after`.
pub fn seconds_from_now(seconds: i64) -> Timestamp {
    chrono::Utc::now() + chrono::TimeDelta::seconds(seconds)
}

/// `body` with these fields set.
pub fn with(mut body: Value, fields: Value) -> Value {
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    body
}

#[derive(Clone)]
pub struct Tenant {
    pub name: String,
    pub account: String,
    pub api: Api,
}

/// An intent that has its receipt.
#[derive(Clone)]
pub struct Submitted {
    pub id: String,
    pub reference: Ref,
    pub body: Value,
    pub tenant: Tenant,
}

impl Tenant {
    pub fn new(name: &str, api: Api) -> Self {
        Self { name: name.into(), account: "demo".into(), api }
    }

    /// The same client, trading for another account.
    pub fn for_account(&self, account: &str) -> Self {
        Self { account: account.into(), ..self.clone() }
    }

    /// The same client, calling another intake or a proxy.
    pub fn via(&self, url: &str) -> Self {
        let mut tenant = self.clone();
        tenant.api.url = url.into();
        tenant
    }

    /// The SDK, with its retries.
    pub fn sdk(&self) -> client::Client {
        client::Client::new(&self.api.url, &self.api.secret).unwrap()
    }

    /// Adds a new id and this client's account, where the intent needs and lacks them.
    pub fn complete(&self, body: Value) -> Value {
        let account = if body["target"].is_null() && body["target_ref"].is_null() {
            json!({"account": self.account})
        } else {
            json!({})
        };
        with(with(account, json!({"intent_id": new_id()})), body)
    }

    pub async fn submit(&self, body: Value) -> Reply {
        self.api.post("/v1/intents", self.complete(body)).await
    }

    /// Submits an intent of any kind, and expects a receipt.
    pub async fn place(&self, body: Value) -> Submitted {
        let body = self.complete(body);
        let receipt = self.submit(body.clone()).await.expect(202);
        self.track(body, &receipt.read())
    }

    /// Submits `count` copies of an order in one batch, and returns each one's status and body.
    pub async fn submit_many(&self, count: usize, body: &Value) -> Vec<(u16, Value)> {
        let intents = Vec::from_iter((0..count).map(|_| self.complete(body.clone())));
        let batch = json!({"intents": intents});
        // A debug build on a busy machine can outlast the limit on an idle transaction. A client repeats after that 503.
        let attempt = async || match self.api.post("/v1/intents/batch", &batch).await {
            reply if reply.status == 503 => Err("the batch keeps getting a 503".into()),
            reply => Ok(reply),
        };
        let reply: Value = eventually(attempt).await.expect(200).read();
        let results = reply["results"].as_array().unwrap().iter();
        results.map(|result| (result["status"].as_u64().unwrap() as u16, result["body"].clone())).collect()
    }

    /// The same, expecting a receipt for each.
    pub async fn place_many(&self, count: usize, body: &Value) -> Vec<Submitted> {
        let track = |(status, receipt): (u16, Value)| {
            assert_eq!(status, 202, "{receipt}");
            self.track(body.clone(), &serde_json::from_value(receipt).unwrap())
        };
        self.submit_many(count, body).await.into_iter().map(track).collect()
    }

    /// Places an order, and waits until it rests at the venue.
    pub async fn rest(&self, body: Value) -> Submitted {
        let order = self.place(body).await;
        order.reaches(State::VenueConfirmedLive).await;
        order
    }

    /// For an intent that was submitted in some other way.
    pub fn track(&self, body: Value, receipt: &Intent) -> Submitted {
        let id = receipt.intent_id.clone().expect("a client's intent has an id");
        Submitted { id, reference: receipt.reference, body, tenant: self.clone() }
    }

    pub async fn get(&self, id: &str) -> Reply {
        self.api.get(&path_of(id)).await
    }

    pub async fn abandon(&self, id: &str) -> Intent {
        self.api.post(&format!("{}/abandon", path_of(id)), "").await.expect(200).read()
    }

    pub async fn balance(&self, asset: &str) -> Balance {
        let reply = self.api.get(&format!("/v1/accounts/{}/balances", self.account)).await.expect(200);
        reply.read::<Balances>().balances.remove(asset).unwrap_or_default()
    }

    /// Does not wait: money moves in the transaction that changes the state.
    pub async fn has(&self, asset: &str, total: &str, held: &str) {
        let (total, held) = (decimal(total), decimal(held));
        assert_eq!(self.balance(asset).await, Balance { available: &total - &held, total, held }, "{asset}");
    }
}

impl Submitted {
    pub async fn now(&self) -> Intent {
        self.tenant.get(&self.id).await.expect(200).read()
    }

    pub async fn history(&self) -> Vec<Step> {
        let reply = self.tenant.api.get(&format!("{}/history", path_of(&self.id))).await;
        reply.expect(200).read::<History>().steps
    }

    pub async fn was_ever(&self, state: State) -> bool {
        self.history().await.iter().any(|step| step.state == state)
    }

    /// The evidence for the state that it has now.
    pub async fn basis(&self) -> Basis {
        self.history().await.pop().expect("every intent has a step").basis
    }

    /// The quantities, oldest first.
    pub async fn fills(&self) -> Vec<String> {
        self.history().await.into_iter().filter_map(|step| Some(step.fill?.quantity.to_string())).collect()
    }

    pub async fn reaches(&self, state: State) -> Intent {
        self.comes_to(&state.to_string(), |intent| intent.state == state).await
    }

    pub async fn reaches_any(&self, states: &[State]) -> Intent {
        self.comes_to(&format!("one of {states:?}"), |intent| states.contains(&intent.state)).await
    }

    /// Waits for this version of the venue's record.
    pub async fn reaches_version(&self, version: u64) -> Intent {
        let has_it =
            |intent: &Intent| intent.venue_acknowledgment.as_ref().is_some_and(|it| it.version == version);
        self.comes_to(&format!("version {version}"), has_it).await
    }

    /// Waits for a negative verdict, and checks its reason.
    pub async fn is_refused(&self, state: State, code: &str) {
        assert_eq!(self.reaches(state).await.reason.unwrap().code, code);
    }

    pub async fn submit_again(&self) -> Reply {
        self.tenant.submit(self.body.clone()).await
    }

    pub async fn cancel(&self) -> Self {
        self.tenant.place(self.cancellation()).await
    }

    pub fn cancellation(&self) -> Value {
        json!({"kind": "cancel", "target": self.id})
    }

    pub async fn amend(&self, expected_version: u64, changes: Value) -> Self {
        self.tenant.place(self.amendment(expected_version, changes)).await
    }

    pub fn amendment(&self, expected_version: u64, changes: Value) -> Value {
        with(json!({"kind": "amend", "target": self.id, "expected_version": expected_version}), changes)
    }

    async fn comes_to(&self, what: &str, is_there: impl Fn(&Intent) -> bool) -> Intent {
        let started = Instant::now();
        eventually(async || {
            let reply = self.tenant.get(&self.id).await;
            if let Some(intent) = (reply.status == 200).then(|| reply.read()).filter(&is_there) {
                return Ok(intent);
            }
            let mut complaint = format!("for {what}\n{}", reply.text);
            // Only the last complaint is shown, and each read takes time from the ledger.
            if started.elapsed() > TIMEOUT / 2 {
                let history = self.tenant.api.get(&format!("{}/history", path_of(&self.id))).await;
                complaint += &format!("\n{}", history.text.replace("},{", "},\n{"));
            }
            Err(complaint)
        })
        .await
    }
}

fn path_of(id: &str) -> String {
    format!("/v1/intents/{}", utf8_percent_encode(id, NON_ALPHANUMERIC))
}
