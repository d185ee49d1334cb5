//! `intent-ledger tenant`: the tenant file and API keys.

use crate::world::{Api, BINARY, World, buy, sell, until};
use domain::State;
use rig::Postgres;
use sqlx::{Connection, PgConnection, query_scalar, raw_sql};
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
fee_allowance = "0.001"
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

    catalog
        .apply(
            "[tenants.globex.markets]\nETH-USD = { venue = 'main', tick = 1, lot = 1, fee_allowance = 0 }",
            "",
        )
        .unwrap();
    assert!(catalog.list().starts_with(&before));

    let without_markets = &FILE[..FILE.find("[tenants.acme.markets").unwrap()];
    assert_eq!(
        catalog.apply(&without_markets.replace("max_unknown = 50", ""), "").unwrap(),
        "  [tenants.acme]\n- max_unknown = 50\n+ max_unknown = 1000\n\n  \
         [tenants.acme.markets.BTC-USD]\n- enabled = true\n+ enabled = false\n\nApplied.\n"
    );
}

#[tokio::test]
async fn outside_the_sandbox_fees_and_plain_http_must_be_stated() {
    let catalog = Catalog::new().await;
    let without_allowance = FILE.replace("fee_allowance = \"0.001\"", "");
    let remote = FILE.replace("127.0.0.1", "engine.example.com");
    let in_sandbox = |file: &str| file.replace("max_unknown", "sandbox = true\nmax_unknown");
    let is_refused =
        |file: &str, setting| assert!(catalog.apply(file, "").unwrap_err().contains(setting), "{file}");

    for (file, setting) in [(&without_allowance, "`fee_allowance`"), (&remote, "`allow_plain_http = true`")] {
        is_refused(file, setting);
        catalog.apply(&in_sandbox(file), "").unwrap();
        is_refused(file, setting);
    }
    catalog.apply(&remote.replace("answer_timeout", "allow_plain_http = true\nanswer_timeout"), "").unwrap();
    assert_eq!(catalog.apply(&catalog.list(), "").unwrap(), "No changes.\n");
    is_refused("[venues.main]\nurl = 'http://engine.example.com'", "`allow_plain_http = true`");
    is_refused(&without_allowance, "`fee_allowance`");
    catalog.apply(&remote.replace("http:", "https:"), "").unwrap();
}

#[tokio::test]
async fn a_change_that_would_void_a_gate_result_lists_the_markets_and_needs_a_flag() {
    let catalog = Catalog::new().await;
    catalog.apply(FILE, "").unwrap();
    let mut db = PgConnection::connect(&catalog.postgres.url()).await.unwrap();
    let go = "INSERT INTO gate_run (venue, is_for_one_market, operator, controls, failed)
              VALUES ('main', true, '', '[]', '{}');
              INSERT INTO gate_result (tenant_id, instrument, run, failed)
              SELECT 1, 'BTC-USD', id, failed FROM gate_run";
    raw_sql(go).execute(&mut db).await.unwrap();
    let mut results =
        async || query_scalar::<_, i64>("SELECT count(*) FROM gate_result").fetch_one(&mut db).await.unwrap();

    let other_test_url = FILE.replace("answer_timeout", "test_url = 'http://127.0.0.1:9001'\nanswer_timeout");
    assert!(!catalog.apply(&other_test_url, "").unwrap().contains("BTC-USD of acme"));
    let other_engine = FILE.replace("9000", "9002");
    let (preview, refusal) = (catalog.apply(&other_engine, "--dry-run"), catalog.apply(&other_engine, ""));
    for text in [preview.unwrap(), refusal.unwrap_err()] {
        assert!(text.contains("  BTC-USD of acme\n") && text.contains("--void-gate-results"), "{text}");
    }
    assert_eq!(results().await, 1);

    let applied = catalog.apply(&other_engine, "--void-gate-results").unwrap();
    assert!(applied.contains("stop taking orders:\n  BTC-USD of acme\n"), "{applied}");
    assert_eq!(results().await, 0);
}

#[tokio::test]
async fn a_database_that_cannot_hold_every_text_is_refused() {
    let catalog = Catalog::new().await;
    let url = catalog.postgres.url();
    let create = "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'";
    raw_sql(create).execute(&mut PgConnection::connect(&url).await.unwrap()).await.unwrap();

    let latin = format!("{}/latin", url.rsplit_once('/').unwrap().0);
    for command in ["migrate", "serve console --listen 127.0.0.1:0"] {
        let refusal = catalog.run(&format!("{command} --database-url {latin}")).unwrap_err();
        assert!(refusal.contains("encoding is LATIN1"), "{refusal}");
    }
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
        ("BTC-USD", "BTCUSD", "line 10: `base` is missing"),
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
