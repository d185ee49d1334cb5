//! The FIX link against QuickFIX/J. The fold's own tests, in `shared/fix-orders`, have each kind of report.

mod doubt;
mod gate;
mod sessions;
mod trading;

use crate::world::{Submitted, Tenant, TenantFile, World, buy, eventually, patient, until, with};
use rig::FixVenue;
use serde_json::{Value, json};
use std::path::Path;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts");
const USUAL: &str = "version = '4.4', sender_comp_id = 'LEDGER', target_comp_id = 'VENUE'";

async fn start_engine(dir: &Path, version: &str, options: &[&str]) -> Engine {
    Engine(FixVenue::launch(&Path::new(SCRIPTS).join("fix-venue"), dir, version, options).await.unwrap())
}

/// A venue `name`, with its table's `lines`, at which `acme` trades the market of that name as SOL-USD.
fn venue_tables(name: &str, url: &str, lines: &str) -> String {
    format!(
        "[venues.{name}]\nurl = '{url}'\nescalate_after = '1s'\naudit_interval = '2s'\n{lines}\n\
         [tenants.acme.markets.{name}]\nvenue = '{name}'\nsymbol = 'SOL-USD'\nbase = 'SOL'\nquote = 'USD'\n\
         tick = '0.01'\nlot = '0.01'\nfee_allowance = '0.01'\n"
    )
}

/// A buy in the market `engine`. Below 60,000 it rests.
fn order(quantity: &str, price: &str) -> Value {
    patient(with(buy(quantity, price), json!({"instrument": "engine"})))
}

struct Engine(FixVenue);

impl Engine {
    fn url(&self) -> String {
        format!("fix://{}", self.0.address())
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        self.0.post(path, body).await.unwrap()
    }

    async fn act(&self, order: &Submitted, action: &str, body: Value) -> Value {
        self.post(&format!("/orders/{}/{action}", order.reference), body).await
    }

    /// Returns the trade's ExecID.
    async fn fill(&self, order: &Submitted, quantity: &str, price: &str) -> Value {
        self.act(order, "fill", json!({"quantity": quantity, "price": price})).await["exec_id"].take()
    }

    async fn arrivals_of(&self, intent: &Submitted) -> u64 {
        self.0.get("/arrivals").await.unwrap()[intent.reference.to_string()].as_u64().unwrap_or(0)
    }

    async fn received(&self) -> Vec<String> {
        serde_json::from_value(self.0.get("/messages").await.unwrap()).unwrap()
    }

    async fn had_nothing_twice(&self) {
        let arrivals = self.0.get("/arrivals").await.unwrap();
        assert!(arrivals.as_object().unwrap().values().all(|count| count == 1), "{arrivals}");
    }
}

impl Tenant {
    /// Submits intents of any kind in one batch, and expects a receipt for each.
    async fn place_together(&self, bodies: impl IntoIterator<Item = Value>) -> Vec<Submitted> {
        let bodies = Vec::from_iter(bodies.into_iter().map(|body| self.complete(body)));
        let reply: Value =
            self.api.post("/v1/intents/batch", json!({"intents": bodies})).await.expect(200).read();
        let track = |(body, result): (Value, &Value)| {
            assert_eq!(result["status"], 202, "{result}");
            self.track(body, &serde_json::from_value(result["body"].clone()).unwrap())
        };
        bodies.into_iter().zip(reply["results"].as_array().unwrap()).map(track).collect()
    }
}

impl World {
    async fn add_venues(&self, appendix: String) {
        self.apply(&TenantFile { appendix, ..TenantFile::default() }).await;
    }

    /// Starts a FIX 4.4 venue, and adds it as `engine` with these lines in its table.
    async fn add_engine(&self, lines: &str) -> Engine {
        let engine = start_engine(self.dir.path(), "4.4", &[]).await;
        self.add_venues(venue_tables("engine", &engine.url(), &format!("fix = {{ {USUAL} }}\n{lines}")))
            .await;
        self.is_ready_for("engine").await;
        engine
    }

    async fn is_ready_for(&self, venue: &str) {
        let sql = "SELECT journal IS NOT NULL AND link_up_since IS NOT NULL FROM venue WHERE name = $1";
        let is_ready = async || sqlx::query_scalar(sql).bind(venue).fetch_one(&self.db).await.unwrap();
        until("the ledger has logged on", is_ready).await;
    }

    /// Waits until the one session is as `wanted`.
    async fn session(&self, wanted: impl Fn(&Value) -> bool) -> Value {
        eventually(async || {
            let reply = self.operator.get("/v1/sessions").await;
            let session = serde_json::from_str::<Value>(&reply.text).unwrap()["sessions"][0].take();
            if wanted(&session) {
                Ok(session)
            } else {
                Err(format!("for another session than {}", reply.text))
            }
        })
        .await
    }

    /// Waits until an operator would see `text` about an intent.
    async fn shows(&self, intent: &Submitted, text: &str) {
        let what = format!("the intent's page has {text:?}");
        until(&what, async || self.operator.get(&intent.operator_path()).await.text.contains(text)).await;
    }
}
