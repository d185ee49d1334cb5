//! Who may set up and reach what: tenants and keys by API, keys for one account, roles, and the gate of a venue.

mod accounts;
mod gates;
mod keys;
mod roles;
mod tenants;

use crate::world::{Api, Reply, Tenant, TenantFile, World, new_id, with};
use protocol::operator::{Action, Actions, CreatedKey};
use reqwest::{Method, Response};
use serde_json::{Value, json};

/// The world's venue has this as its `test_url` once [`with_test_url`] is applied. Nothing connects to it.
const TEST_URL: &str = "http://127.0.0.1:1";

fn markets(names: &[&str]) -> Value {
    let market = json!({"venue": "sandbox", "tick": "0.01", "lot": "0.0001", "fee_allowance": "0"});
    names.iter().map(|name| (*name, market.clone())).collect()
}

/// A sandbox tenant whose customers can have keys that trade.
fn broker() -> Value {
    json!({"sandbox": true, "id_scope": "account", "markets": markets(&["BTC-USD"])})
}

async fn put_tenant(world: &World, name: &str, settings: &Value) -> Value {
    world.operator.put(&format!("/v1/tenants/{name}"), settings).await.expect(200).read()
}

/// Returns the key's id, and the client API as it opens it.
async fn new_key(world: &World, tenant: &str, settings: Value) -> (i32, Api) {
    let body = with(json!({"label": "A test"}), settings);
    let reply = world.operator.post(&format!("/v1/tenants/{tenant}/keys"), body).await;
    let CreatedKey { id, key } = reply.expect(201).read();
    (id, Api::new(&world.acme.api.url, &key))
}

/// Funds an account, and gives it a key of its own.
async fn customer(world: &World, tenant: &str, account: &str, dollars: &str) -> Tenant {
    let funding = json!({"funding_id": new_id(), "account": account, "asset": "USD", "amount": dollars});
    world.operator.post(&format!("/v1/tenants/{tenant}/fundings"), funding).await.expect(200);
    Tenant::new(tenant, new_key(world, tenant, json!({"account": account})).await.1).for_account(account)
}

async fn delete(api: &Api, path: &str) -> Reply {
    Reply::to(api.request(Method::DELETE, path)).await.unwrap()
}

/// Runs a command as someone who has this token, and not the database's password.
async fn command(world: &World, operator: &Api, line: &str) -> Result<String, String> {
    let mut command = tokio::process::Command::new(crate::world::BINARY);
    command.env_clear().env("INTENT_LEDGER_CONSOLE_URL", &operator.url);
    command.env("INTENT_LEDGER_OPERATOR_TOKEN", &operator.secret).current_dir(world.dir.path());
    let output = command.args(line.split(' ')).output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap().trim().to_owned();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// `line` follows `intent-ledger operator create`.
async fn new_operator(world: &World, line: &str) -> Api {
    let args = Vec::from_iter(["operator", "create"].into_iter().chain(line.split(' ')));
    Api::new(&world.operator.url, &world.ledger.run(&args).await.unwrap())
}

/// Oldest first.
async fn actions(world: &World) -> Vec<Action> {
    let page: Actions = world.operator.get("/v1/actions?limit=1000").await.expect(200).read();
    assert_eq!(page.next_cursor, None);
    page.actions.into_iter().rev().collect()
}

/// The world's tenant file, with a venue for which the gate can be recorded.
fn with_test_url(url: &str) -> String {
    TenantFile::default()
        .text(url)
        .replace("answer_timeout", &format!("test_url = '{TEST_URL}'\nanswer_timeout"))
}

/// What the gate would report of the world's venue, if only these controls failed.
fn gate_run(world: &World, failed: &[u8]) -> Value {
    let control = |number| {
        let verdict = if failed.contains(&number) { "no_go" } else { "go" };
        json!({"number": number, "verdict": verdict, "evidence": "Drilled as acme."})
    };
    let controls = Vec::from_iter((1..=13).map(control));
    json!({"url": world.venue.url_for_ledger(), "test_url": TEST_URL, "controls": controls})
}

/// Records a No-Go for acme's BTC-USD.
pub async fn fail_a_control(world: &World) {
    world.ledger.apply(&with_test_url(&world.venue.url_for_ledger())).await.unwrap();
    world.operator.post("/v1/tenants/acme/markets/BTC-USD/gate", gate_run(world, &[9])).await.expect(200);
}

/// Each operation of an OpenAPI document, as its id, its method and its path.
fn operations(document: &str) -> Vec<(String, Method, String)> {
    let document: Value = serde_json::from_str(document).unwrap();
    let mut operations = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let id = operation["operationId"].as_str().unwrap();
            operations.push((id.into(), method.to_uppercase().parse().unwrap(), path.clone()));
        }
    }
    operations
}

struct EventStream(Response);

impl EventStream {
    /// `None` if the key is refused.
    async fn open(api: &Api) -> Option<Self> {
        let response = api.request(Method::GET, "/v1/events").send().await.unwrap();
        (response.status() != 401).then(|| Self(response.error_for_status().unwrap()))
    }

    /// The events up to the first about this id, and any that came along with it.
    async fn read_to(&mut self, id: &str) -> Vec<Value> {
        let mut text = String::new();
        while !(text.contains(&format!(r#""intent_id":"{id}""#)) && text.ends_with("\n\n")) {
            text += str::from_utf8(&self.0.chunk().await.unwrap().expect("the stream is open")).unwrap();
        }
        let data = text.lines().filter_map(|line| line.strip_prefix("data: "));
        data.map(|event| serde_json::from_str(event).unwrap()).collect()
    }

    async fn ends(self) {
        self.0.text().await.expect("the ledger ends the stream");
    }
}
