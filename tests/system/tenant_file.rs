//! `intent-ledger tenant`: the tenant file and API keys.

use crate::world::{Api, BINARY, World, buy, sell, until};
use domain::State;
use rig::Postgres;
use std::process::Command;
use tempfile::TempDir;

const FILE: &str = r#"[venues.main]
url = "http://127.0.0.1:9000"
answer_timeout = "1500ms"

[tenants.acme]
max_unknown = 50
on_call_owner = "Trading \"ops\""
retention.audit_detail = "7y"

[tenants.acme.markets.BTC-USD]
venue = "main"
tick = "0.01"
lot = "0.123456789012345678"
"#;

/// A migrated database, with no service running.
struct Catalog {
    postgres: Postgres,
    dir: TempDir,
}

impl Catalog {
    async fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let catalog = Self { postgres: Postgres::start(dir.path()).await.unwrap(), dir };
        catalog.run("migrate").unwrap();
        catalog
    }

    fn run(&self, line: &str) -> Result<String, String> {
        let mut command = Command::new(BINARY);
        command.env_clear().env("INTENT_LEDGER_DATABASE_URL", self.postgres.url());
        let output = command.current_dir(&self.dir).args(line.split_whitespace()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }

    fn apply(&self, file: &str, flags: &str) -> Result<String, String> {
        std::fs::write(self.dir.path().join("tenants.toml"), file).unwrap();
        self.run(&format!("tenant apply tenants.toml {flags}"))
    }

    fn list(&self) -> String {
        self.run("tenant list").unwrap()
    }
}

#[tokio::test]
async fn a_file_is_applied_once_however_it_is_spelled() {
    let catalog = Catalog::new().await;
    assert!(catalog.apply(FILE, "--dry-run").unwrap().contains("+ [tenants.acme.markets.BTC-USD]\n"));
    assert_eq!(catalog.list(), "");

    catalog.apply(FILE, "").unwrap();

    let listed = catalog.list();
    assert!(
        listed.contains("lot = \"0.123456789012345678\"\n") && listed.contains("audit_detail = \"7y\"\n")
    );
    for spelling in [
        FILE.into(),
        listed,
        format!("\u{feff}{}", FILE.replace('\n', "\r\n")),
        FILE.replace("\"0.123456789012345678\"", "0.123_456_789_012_345_678").replace("\"0.01\"", "1e-2"),
        FILE.replace("1500ms", "1S 500MS").replace("9000", "9000/").replace("= 50", "= \"50\""),
    ] {
        assert_eq!(catalog.apply(&spelling, "").unwrap(), "No changes.\n", "{spelling}");
    }
}

#[tokio::test]
async fn what_a_file_leaves_out_is_never_deleted() {
    let catalog = Catalog::new().await;
    catalog.apply(FILE, "").unwrap();
    let before = catalog.list();

    catalog.apply("[tenants.globex.markets]\nETH-USD = { venue = 'main', tick = 1, lot = 1 }", "").unwrap();
    assert!(catalog.list().starts_with(&before));

    let without_markets = &FILE[..FILE.find("[tenants.acme.markets").unwrap()];
    assert_eq!(
        catalog.apply(&without_markets.replace("max_unknown = 50", ""), "").unwrap(),
        "  [tenants.acme]\n- max_unknown = 50\n+ max_unknown = 1000\n\n  \
         [tenants.acme.markets.BTC-USD]\n- enabled = true\n+ enabled = false\n\nApplied.\n"
    );
}

#[tokio::test]
async fn a_mistake_names_its_line_and_changes_nothing() {
    let catalog = Catalog::new().await;
    for (right, wrong, complaint) in [
        ("venues.main", "venues.'../main'", "line 1: `../main` must be 1 to 63 of a-z"),
        ("http://", "", "line 2: `url` must be a URL"),
        ("http://", "http://me:hunter2@", "line 2: `url` must have no user, password"),
        ("answer_timeout = \"1500ms\"", "token = \"hunter2\"", "line 3: `token` does not belong here"),
        ("\"1500ms\"", "\"hunter2", "line 3: "),
        ("\"1500ms\"", "1500", "line 3: `answer_timeout` must be a duration with its unit"),
        ("= 50", "= 0", "line 6: `max_unknown` must be a whole number"),
        ("7y", "6M", "line 8: `audit_detail` has the unit `m`, which is ambiguous"),
        ("BTC-USD", "BTCUSD", "line 10: `BTCUSD` must be BASE-QUOTE"),
        ("tick = \"0.01\"", "", "line 10: `tick` is missing"),
        ("\"main\"", "\"mian\"", "line 11: acme's market BTC-USD names the venue `mian`"),
        ("0.01", "0,01", "line 12: `tick` must be a decimal number"),
        ("0.01", "0", "line 12: `tick` must be greater than zero"),
        ("678", "6789", "line 13: `lot` must have at most 18 digits"),
    ] {
        let error = catalog.apply(&FILE.replace(right, wrong), "").unwrap_err();
        assert!(error.starts_with(&format!("error: tenants.toml, {complaint}")), "{error}");
        assert!(!error.contains("hunter2"), "{error}");
    }
    assert_eq!(catalog.list(), "");
}

#[tokio::test]
async fn a_market_changes_venue_only_when_nothing_is_open() {
    let world = World::start().await;
    let elsewhere = rig::Port::reserve().unwrap();
    let moved = format!(
        "venues.other.url = '{}'\n[tenants.acme]\nsandbox = true\n\
         markets.BTC-USD = {{ venue = 'other', tick = 1, lot = 1 }}",
        elsewhere.url()
    );
    let refusal = async || world.ledger.apply(&moved).await.unwrap_err().to_string();

    let order = world.acme.rest(buy("1", "60000")).await;
    assert!(
        refusal()
            .await
            .contains("line 4: acme's market BTC-USD cannot leave the venue `sandbox` while it has open")
    );

    world.venue.fill(&order, "1").await;
    order.reaches(State::VenueConfirmedFilled).await;
    assert!(refusal().await.contains("has a position"));

    world.acme.place(sell("1", "63990")).await.reaches(State::VenueConfirmedFilled).await;
    world.ledger.apply(&moved).await.unwrap();
}

#[tokio::test]
async fn a_read_only_key_reads_until_it_is_revoked() {
    let world = World::start().await;
    let key = async |line: &str| {
        world.ledger.run(&Vec::from_iter(["tenant", "key"].into_iter().chain(line.split(' ')))).await
    };
    let secret = key("create acme --read-only --label reports").await.unwrap();
    let reader = Api::new(&world.acme.api.url, &secret);
    until("the key works", async || reader.get("/v1/intents").await.status == 200).await;
    reader.post("/v1/intents", world.acme.complete(buy("1", "60000"))).await.expect(403);

    let listing = key("list acme").await.unwrap();
    assert!(!listing.contains(&secret));
    let id = listing.lines().find(|line| line.ends_with("reports")).unwrap().split(' ').next().unwrap();
    assert!(key(&format!("revoke globex {id}")).await.is_err());
    key(&format!("revoke acme {id}")).await.unwrap();

    until("the key is refused", async || reader.get("/v1/intents").await.status == 401).await;
    world.acme.api.get("/v1/intents").await.expect(200);
}
