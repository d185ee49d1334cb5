//! The go/no-go gate and the conformance check, as commands, against venues with known flaws.

use crate::console::Visitor;
use crate::console::{Browser, fits_a_phone};
use crate::dev::Home;
use crate::world::{Api, BINARY, until};
use client::faults::VenueControl;
use domain::Feature;
use protocol::faults::Faults;
use rig::{Port, ReferenceVenue, ScratchDir};
use serde_json::{Value, json};
use std::fs;
use std::process::Output;
use strum::VariantArray;

const TEST_TOKEN: &str = "the-test-token";

/// A reference venue with no liquidity, and a directory to run commands in.
struct Bench {
    venue: ReferenceVenue,
    control: VenueControl,
    home: Home,
    _dir: ScratchDir,
}

impl Bench {
    async fn with(faults: Faults) -> Self {
        let dir = ScratchDir::new("gate-test").unwrap();
        let options = ["--control", "--token", TEST_TOKEN];
        let venue = ReferenceVenue::launch(BINARY.as_ref(), dir.path(), &options).await.unwrap();
        let control = VenueControl::new(&venue.url(), Some(TEST_TOKEN));
        control.inject(|it| *it = faults).await.unwrap();
        Self { venue, control, home: Home::new(), _dir: dir }
    }

    fn run(&self, line: &str) -> Output {
        let mut command = self.home.command();
        command.env("INTENT_LEDGER_TEST_TOKEN", TEST_TOKEN).args(line.split(' ')).output().unwrap()
    }

    async fn has_no_open_order(&self) {
        let orders = self.control.orders().await.unwrap();
        assert!(!orders.is_empty());
        assert_eq!(orders.iter().find(|it| it.status.state().is_open()), None);
    }
}

/// Each control that was drilled and failed, with its evidence.
#[track_caller]
pub fn failures(output: &Output) -> Vec<(u64, String)> {
    let result: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let controls = result["controls"].as_array().unwrap();
    assert!(controls.iter().map(|it| it["number"].as_u64().unwrap()).eq(1..=13), "{result}");
    let is_go = controls.iter().all(|it| it["verdict"] == "go");
    assert_eq!(
        (output.status.success(), &result["verdict"]),
        (is_go, &json!(if is_go { "go" } else { "no_go" }))
    );
    let failed = controls.iter().filter(|it| it["verdict"] == "no_go");
    let failed =
        failed.map(|it| (it["number"].as_u64().unwrap(), it["evidence"].as_str().unwrap().to_owned()));
    failed.filter(|(_, evidence)| !evidence.contains("not among the controls asked for")).collect()
}

#[track_caller]
fn fails_only(output: &Output, control: u64, because: &str) {
    let failures = failures(output);
    assert!(
        matches!(&failures[..], [(number, why)] if *number == control && why.contains(because)),
        "{failures:#?}"
    );
}

/// `neighbours` are the controls that the flaw comes closest to, and must not drag down.
async fn flaw_fails(faults: Faults, control: u64, because: &str, neighbours: &str) {
    let bench = Bench::with(faults).await;
    let output =
        bench.run(&format!("gate --json --venue-url {} --only {control},{neighbours}", bench.venue.url()));
    fails_only(&output, control, because);
    bench.has_no_open_order().await;
}

#[tokio::test]
async fn a_venue_that_does_not_deduplicate_fails_control_5() {
    flaw_fails(Faults { no_dedup: true, ..Faults::default() }, 5, "the outcome `duplicate`", "11").await;
}

#[tokio::test]
async fn a_venue_that_cannot_fence_fails_control_9() {
    flaw_fails(Faults { no_fence: true, ..Faults::default() }, 9, "cannot fence", "7").await;
}

#[tokio::test]
async fn a_venue_that_fences_and_then_executes_fails_control_9() {
    flaw_fails(Faults { ignore_fences: true, ..Faults::default() }, 9, "took the late order", "11").await;
}

#[tokio::test]
async fn a_venue_that_ignores_the_expected_version_fails_control_10() {
    flaw_fails(Faults { ignore_expected_version: true, ..Faults::default() }, 10, "a stale amend", "7").await;
}

#[test]
fn a_drill_that_could_not_run_is_no_go() {
    let (home, silent) = (Home::new(), Port::reserve().unwrap());
    let failures =
        failures(&home.command().args(["gate", "--json", "--venue-url", &silent.url()]).output().unwrap());
    assert_eq!(
        failures.iter().filter(|(_, why)| why.starts_with("Not run. The venue does not answer")).count(),
        13
    );
}

#[tokio::test]
async fn the_check_passes_a_sound_venue_and_shows_each_flaw() {
    let bench = Bench::with(Faults::default()).await;
    let healthy = Faults::default;
    for (faults, flaw) in [
        (healthy(), None),
        (Faults { no_query: true, no_fence: true, no_void: true, ..healthy() }, None),
        (Faults { no_dedup: true, ..healthy() }, Some("the outcome `duplicate`")),
        (Faults { ignore_fences: true, ..healthy() }, Some("the outcome `fenced`")),
        (Faults { ignore_expected_version: true, ..healthy() }, Some("a record with the status `rejected`")),
        (Faults { undeclared_features: Feature::VARIANTS.into(), ignore_features: true, ..healthy() }, None),
        (
            Faults { undeclared_features: vec![Feature::Gtd], ignore_features: true, ..healthy() },
            Some("FAIL  A stop waits"),
        ),
    ] {
        bench.control.inject(|it| *it = faults).await.unwrap();
        let output = bench.run(&format!("venue check {}", bench.venue.url()));
        let said = String::from_utf8_lossy(&output.stdout);
        assert_eq!(output.status.success(), flaw.is_none(), "{output:?}");
        for part in flaw.iter().flat_map(|flaw| [flaw, "Sent:      POST /v1/commands {", "Came back: 200 {"])
        {
            assert!(said.contains(part), "{part} is not in {said}");
        }
        bench.has_no_open_order().await;
    }
}

/// Takes the tenant file and the commands from the page, and changes the test address.
#[tokio::test]
async fn from_the_docs_a_new_tenant_passes_the_gate_trades_and_loses_its_key() {
    let page = include_str!("../../docs/gate.md");
    let block = |fence: &str| page.split_once(fence).unwrap().1.split_once("```").unwrap().0;
    let steps = block("```sh\n# With `intent-ledger dev` running\n");
    let step = |word: &str| {
        let line =
            steps.lines().find(|line| line.contains(word)).unwrap().split_once("intent-ledger ").unwrap().1;
        line.split(" #").next().unwrap().trim_end().trim_end_matches(')').to_owned()
    };
    let bench @ Bench { home, .. } = &Bench::with(Faults::default()).await;
    let dev = home.dev(&[]);
    let info = home.start(&dev).await;
    let url = |name: &str| info[name].as_str().unwrap();
    let apply = |test_url: &str, tenant: &str| {
        let venue = format!("[venues.sandbox]\nurl = '{}'\ntest_url = '{test_url}'\n", url("venue_url"));
        fs::write(home.path("initech.toml"), venue + tenant).unwrap();
        home.run(&step("tenant apply"));
    };
    let tenant = block("```toml\n");

    apply(&bench.venue.url(), &tenant.replace("on_call_owner", "# on_call_owner"));
    let key = home.run(&step("key create"));
    home.run(&step(" fund "));
    let order = || bench.run(&step("order place").replace("\"$KEY\"", key.trim()));
    let says = |output: Output, text: &str| {
        assert!(
            String::from_utf8_lossy(&[&*output.stdout, &output.stderr].concat()).contains(text),
            "{output:?}"
        );
    };
    says(order(), "market_not_enabled");
    fails_only(&bench.run(&format!("{} --json --only 13", step("gate --tenant"))), 13, "`on_call_owner`");

    // The venue now has history, from that run. One more run serves all of the tenant's markets.
    let ether = tenant.lines().last().unwrap().replace("BTC", "ETH");
    apply(&bench.venue.url(), &format!("{tenant}{ether}"));
    assert_eq!(failures(&bench.run("gate --tenant initech --json")), []);
    let with_go = || home.run("gate status").lines().filter(|line| line.contains(" Go ")).count();
    assert_eq!(with_go(), 2);
    bench.has_no_open_order().await;
    let evidence = fs::read_to_string(home.path("gate-report.html")).unwrap();
    assert!(evidence.contains("payload_conflict") && !evidence.contains(TEST_TOKEN));
    let browser = Browser::start(&home.path("")).await;
    browser.open(&format!("file://{}", home.path("gate-report.html").display())).await;
    fits_a_phone(&browser, "gate-report").await;
    drop(browser);
    says(order(), "VENUE_CONFIRMED_FILLED");

    // Another test address changes nothing. Another engine voids the Go, and a market that comes
    // back gets that of its venue.
    apply(url("venue_url"), tenant);
    says(order(), "VENUE_CONFIRMED_FILLED");
    let elsewhere = tenant.replace("\"sandbox\"", "\"other\"");
    fs::write(home.path("moved.toml"), format!("venues.other.url = '{}'\n{elsewhere}", bench.venue.url()))
        .unwrap();
    // A market cannot move while an account has a position in it.
    home.run(&format!("order place sell 1 BTC-USD --price 60000 --api-key {}", key.trim()));
    home.run("tenant apply moved.toml --void-gate-results");
    // ETH-USD has stayed.
    assert_eq!(with_go(), 1);
    apply(&bench.venue.url(), tenant);
    says(order(), "VENUE_CONFIRMED_FILLED");

    let operator = Api::new(url("console_url"), url("operator_token"));
    let control = |number| json!({"number": number, "verdict": if [5, 9].contains(&number) { "no_go" } else { "go" }, "evidence": ""});
    let run = |test_url: &str| json!({"url": url("venue_url"), "test_url": test_url, "controls": Vec::from_iter((1..=13).map(control))});
    let path = "/v1/tenants/initech/markets/BTC-USD/gate";
    operator.post(path, run("http://127.0.0.1:1")).await.expect_problem(409, "conflict");
    operator.post(path, run(&bench.venue.url())).await.expect(200);
    let accept = |control| {
        format!("gate accept --tenant initech --market BTC-USD --control {control} --reason Capped")
    };
    says(bench.run(&accept(4)), "no recorded run");
    home.run(&accept(5));
    says(order(), "market_not_enabled");
    let visitor = Visitor::sign_in(&operator.url, &operator.secret).await;
    let form = [("act", "accept_risk"), ("tenant", "initech"), ("instrument", "BTC-USD"), ("control", "9")];
    visitor.post("/gate", &[&form[..], &[("reason", "<b>Watched")]].concat()).await.expect(303);
    let page = visitor.get("/gate").await.expect(200).text;
    assert!(page.contains("Failed controls of initech") && page.contains("&lt;b&gt;Watched"), "{page}");
    says(order(), "VENUE_CONFIRMED_FILLED");
    let status = home.run("gate status");
    assert!(status.contains("No-Go") && status.contains("9 (accepted by dev)"), "{status}");
    let actions = operator.get("/v1/actions").await.expect(200).text;
    assert_eq!((actions.matches("record_gate").count(), actions.matches("accept_risk").count()), (2, 2));

    let listed = home.run(&step("key list"));
    let id = listed.lines().nth(1).unwrap().split(' ').next().unwrap();
    home.run(&step("key revoke").replace("ID", id));
    let client = Api::new(url("api_url"), key.trim());
    until("the key is refused", async || client.get("/v1/intents").await.status == 401).await;
}

#[tokio::test]
async fn a_production_address_or_token_is_never_drilled() {
    let bench @ Bench { home, .. } = &Bench::with(Faults::default()).await;
    let dev = home.dev(&[]);
    home.start(&dev).await;
    let (production, test) = (Port::reserve().unwrap(), bench.venue.url());
    let production = production.url();
    for (venue, complaint) in [
        (format!("url = '{production}'"), "has no `test_url`"),
        (format!("url = '{production}'\ntest_url = '{production}/'"), "is the production `url`"),
        (
            format!("url = '{production}'\ntest_url = '{test}'\ntoken_env = 'INTENT_LEDGER_TEST_TOKEN'"),
            "own token",
        ),
    ] {
        let market =
            "[tenants.real.markets]\nBTC-USD = { venue = 'main', tick = 1, lot = 1, fee_allowance = 0 }";
        fs::write(home.path("real.toml"), format!("[venues.main]\n{venue}\n{market}")).unwrap();
        home.run("tenant apply real.toml");
        let output = bench.run("gate --tenant real --market BTC-USD");
        assert!(
            !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(complaint),
            "{output:?}"
        );
    }
    assert!(bench.control.orders().await.unwrap().is_empty());
}
