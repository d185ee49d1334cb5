//! The alert rules and the dashboard, against promtool and a real Prometheus.

use crate::world::{Api, World, buy, eventually};
use domain::State;
use rig::{Port, Process, Service};
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::process::Command;

const RULES: &str = include_str!("../../helm/files/alerts.yaml");
const DASHBOARD: &str = include_str!("../../helm/files/dashboard.json");

#[test]
fn every_rule_is_tested_quiet_and_firing_and_has_an_owner_and_an_entry() {
    let tests = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/alerts/rules.yaml");
    let run =
        Command::new("promtool").args(["test", "rules", tests]).output().expect("promtool is installed");
    assert!(
        run.status.success(),
        "{}{}",
        String::from_utf8_lossy(&run.stdout),
        String::from_utf8_lossy(&run.stderr)
    );

    for rule in RULES.split("- alert: ").skip(1) {
        let name = rule.lines().next().unwrap();
        assert_eq!(
            include_str!("../alerts/rules.yaml").matches(&format!("alertname: {name}")).count(),
            2,
            "{name}"
        );
        assert!(include_str!("../../docs/alerts.md").contains(&format!("\n## {name}\n")), "{name}");
        assert!(
            rule.contains("owner: ") && rule.contains(&format!("alerts.md#{}\n", name.to_lowercase())),
            "{name}"
        );
    }
}

#[tokio::test]
async fn prometheus_finds_every_metric_and_alerts_on_age_while_the_reconciler_is_down() {
    let world = World::start().await;
    world.acme.rest(buy("0.01", "60000")).await;
    world.venue.accept_then_go_silent().await;
    let order = world.acme.place(buy("0.01", "60000")).await;
    order.reaches(State::Unknown).await;
    let (_process, prometheus) = start_prometheus(&world).await;

    let words = [RULES, DASHBOARD]
        .into_iter()
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let named: BTreeSet<_> = words.filter(|word| word.starts_with("ledger_")).collect();
    eventually(async || {
        let known: Value = prometheus.get("/api/v1/label/__name__/values").await.read();
        let missing: Vec<_> =
            named.iter().filter(|name| !known["data"].as_array().unwrap().contains(&json!(name))).collect();
        missing.is_empty().then_some(()).ok_or(format!("nothing exports {missing:?}"))
    })
    .await;
    let panels: Value = serde_json::from_str(DASHBOARD).unwrap();
    for target in
        panels["panels"].as_array().unwrap().iter().filter_map(|panel| panel["targets"].as_array()).flatten()
    {
        let query = [("query", target["expr"].as_str().unwrap().replace("$__rate_interval", "1m"))];
        let answer =
            prometheus.request(reqwest::Method::GET, "/api/v1/query").query(&query).send().await.unwrap();
        assert_eq!(answer.status(), 200, "{query:?}");
    }

    world.stop(Service::Reconciler).await;
    // The test does not wait out the rule's minute.
    let age = "UPDATE intent SET changed_at = changed_at - interval '1 minute' WHERE state = 'UNKNOWN'";
    sqlx::query(age).execute(&world.db).await.unwrap();
    eventually(async || {
        let alerts: Value = prometheus.get("/api/v1/alerts").await.read();
        let is_it = |alert: &Value| {
            (&alert["labels"]["alertname"], &alert["labels"]["tenant"], &alert["state"])
                == (&json!("LedgerUnknownIntentOld"), &json!("acme"), &json!("firing"))
        };
        alerts["data"]["alerts"].as_array().unwrap().iter().any(is_it).then_some(()).ok_or(alerts.to_string())
    })
    .await;

    world.ledger.start().await.unwrap();
    world.venue.speak_again().await;
    world.finish().await;
}

async fn start_prometheus(world: &World) -> ((Process, Port), Api) {
    let (dir, port) = (world.dir.path(), Port::reserve().unwrap());
    let address = |replica: &rig::Replica| replica.ops_url().replace("http://", "");
    let targets: Vec<_> = world.ledger.replicas().iter().map(address).collect();
    let config = json!({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [concat!(env!("CARGO_MANIFEST_DIR"), "/helm/files/alerts.yaml")],
        "scrape_configs": [{"job_name": "ledger", "static_configs": [{"targets": targets}]}],
    });
    std::fs::write(dir.join("prometheus.yaml"), config.to_string()).unwrap();
    let mut command = Command::new("prometheus");
    command.current_dir(dir).args(["--config.file=prometheus.yaml", "--storage.tsdb.path=prometheus"]);
    command.arg(format!("--web.listen-address={}", port.address()));
    let process = Process::new(command, dir.join("prometheus.log")).unwrap();
    process.spawn().expect("prometheus is installed");
    process.answers(&format!("{}/-/ready", port.url())).await.unwrap();
    let api = Api::new(&port.url(), "none");
    ((process, port), api)
}
