//! `intent-ledger dev`, as a newcomer runs it.

use crate::world::{Api, BINARY, Tenant, buy, eventually, new_id, until};
use domain::State;
use rig::{Port, Process};
use serde_json::{Value, json};
use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

/// A home directory that only its owner can enter, and which PostgreSQL's user therefore cannot.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(tempfile::Builder::new().permissions(fs::Permissions::from_mode(0o700)).tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.0.path());
        // The gate shares the machine with other tests.
        command.current_dir(self.0.path()).env("INTENT_LEDGER_GATE_SECONDS", "400");
        command
    }

    pub fn dev(&self, more: &[&str]) -> Process {
        let mut command = self.command();
        command.args(["dev", "--listen", "127.0.0.1:0", "--console-listen", "127.0.0.1:0"]).args(more);
        command.env("RUST_LOG", "trace");
        Process::new(command, self.path("dev.log")).unwrap()
    }

    /// Returns `dev.json` once this run has printed its banner.
    pub async fn start(&self, dev: &Process) -> Value {
        let banners = || dev.log().matches("Ctrl-C stops").count();
        let earlier = banners();
        dev.spawn().unwrap();
        eventually(async || {
            assert!(dev.pid().is_some(), "dev ended:\n{}", dev.log_tail(20));
            (banners() > earlier).then_some(()).ok_or_else(|| dev.log_tail(20))
        })
        .await;
        serde_json::from_slice(&fs::read(self.path(".dev/dev.json")).unwrap()).unwrap()
    }

    fn run_in(&self, directory: &Path, line: &str) -> Output {
        self.command().current_dir(directory).args(line.split(' ')).output().unwrap()
    }

    pub fn run(&self, line: &str) -> String {
        let output = self.run_in(self.0.path(), line);
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

fn text<'a>(info: &'a Value, pointer: &str) -> &'a str {
    info.pointer(pointer).and_then(Value::as_str).unwrap()
}

pub fn acme(info: &Value) -> Tenant {
    Tenant::new("acme", Api::new(text(info, "/api_url"), text(info, "/tenants/acme/api_key")))
}

#[tokio::test]
async fn dev_fills_an_order_and_picks_up_after_kill_9() {
    let home = Home::new();
    let dev = home.dev(&[]);
    let info = home.start(&dev).await;
    let mode = |name| fs::metadata(home.path(name)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(".dev/dev.json"), mode("")), (0o600, 0o700));
    let order = acme(&info).place(buy("0.5", "64000.10")).await;
    order.reaches(State::VenueConfirmedFilled).await;

    dev.kill();
    assert_eq!(home.start(&dev).await, info);

    assert_eq!(
        acme(&info).submit(order.body.clone()).await.expect_replay().state,
        State::VenueConfirmedFilled
    );
    acme(&info).place(buy("1", "64000")).await.reaches(State::VenueConfirmedFilled).await;
    acme(&info).has("BTC", "10000001.5", "0").await;
    let operator = Api::new(text(&info, "/console_url"), text(&info, "/operator_token"));
    for path in ["/healthz", "/readyz", "/metrics"] {
        operator.get(path).await.expect(200);
    }
    let funding = json!({"funding_id": new_id(), "account": "demo", "asset": "USD", "amount": "1"});
    operator.post("/v1/tenants/acme/fundings", funding).await.expect(200);
    let wrong_key = new_id();
    Api::new(text(&info, "/api_url"), &wrong_key).get("/v1/intents").await.expect(401);

    assert!(dev.terminate().await.unwrap().success());
    let database = reqwest::Url::parse(text(&info, "/database_url")).unwrap();
    assert!(TcpStream::connect(("127.0.0.1", database.port().unwrap())).is_err(), "PostgreSQL still runs");
    assert!(!home.path(".dev/dev.json").exists());
    let secrets =
        ["/operator_token", "/tenants/acme/api_key", "/tenants/globex/api_key"].map(|it| text(&info, it));
    for secret in secrets.into_iter().chain([database.password().unwrap(), &wrong_key, &order.id]) {
        assert!(!dev.log().contains(secret), "a secret reached the output");
    }
}

#[tokio::test]
async fn commands_find_the_one_dev_of_a_folder_from_anywhere() {
    let (home, elsewhere) = (Home::new(), TempDir::new().unwrap());
    let dev = home.dev(&[]);
    dev.set_env("INTENT_LEDGER_DEV_ACME_KEY", "a-key-of-my-own");
    assert_eq!(text(&home.start(&dev).await, "/tenants/acme/api_key"), "a-key-of-my-own");

    let log = dev.log();
    let pasted = log.lines().find_map(|line| line.find("order place").map(|start| &line[start..])).unwrap();
    let placed = home.run_in(elsewhere.path(), pasted);
    assert!(String::from_utf8_lossy(&placed.stdout).contains("VENUE_CONFIRMED_FILLED"), "{placed:?}");
    let second = home.run_in(&home.path(""), "dev");
    assert!(String::from_utf8_lossy(&second.stderr).contains("another `dev` is running"), "{second:?}");
    assert!(home.run("recover").contains("Recovered"));

    assert!(dev.terminate().await.unwrap().success());
    let orphan = home.run_in(elsewhere.path(), "tenant list");
    assert!(String::from_utf8_lossy(&orphan.stderr).contains("no `intent-ledger dev` is running"));
}

#[tokio::test]
async fn a_restart_keeps_the_users_changes_and_follows_a_new_venue_url() {
    let home = Home::new();
    let dev = home.dev(&[]);
    home.start(&dev).await;
    let changed = home.run("tenant list").replace("\"5s\"", "\"7s\"").replace("\"0.01\"", "\"0.5\"");
    fs::write(home.path("tenants.toml"), &changed).unwrap();
    home.run("tenant apply tenants.toml");
    dev.terminate().await.unwrap();

    let silent = Port::reserve().unwrap();
    let dev = home.dev(&["--venue-url", &silent.url()]);
    let info = home.start(&dev).await;

    assert!(dev.log().contains("no order goes out yet: the venue `sandbox` does not answer"));
    let without_urls =
        |file: &str| Vec::from_iter(file.lines().filter(|line| !line.contains("url")).map(String::from));
    let listed = home.run("tenant list");
    assert_eq!(without_urls(&listed), without_urls(&changed));
    assert!(listed.contains(&format!("\nurl = \"{}\"", silent.url())));
    let order = acme(&info).place(buy("1", "60000")).await;
    until("it is claimed", async || order.now().await.state == State::Dispatching).await;
    dev.terminate().await.unwrap();
}
