//! What the chart renders, with no cluster.

use crate::tools::*;
use rig::Service;
use serde_json::{Value, json};
use std::collections::BTreeSet;

async fn render(example: &str, more: Value) -> Objects {
    Objects::parse(&template("ledger", example, &more).await.unwrap()).await
}

fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    list(&pod["spec"]["initContainers"]).iter().chain(list(&pod["spec"]["containers"]))
}

/// The components of the objects whose text has `word`.
fn mentioning<'a>(objects: Vec<&'a Value>, word: &str) -> BTreeSet<&'a str> {
    objects.into_iter().filter(|object| object.to_string().contains(word)).map(component_of).collect()
}

#[tokio::test]
async fn every_example_passes_lint_and_locks_its_pods_down() {
    for example in examples() {
        run(offline("helm").args(["lint", "--strict", CHART, &values_of(&example)]), "").await.unwrap();
        for pod in render(&example, json!({})).await.pods() {
            assert_eq!(pod["spec"]["enableServiceLinks"], false);
            assert_eq!(pod["spec"]["automountServiceAccountToken"], false);
            for container in containers(pod) {
                assert_eq!(container["securityContext"]["readOnlyRootFilesystem"], true);
                assert!(container["resources"]["limits"]["memory"].is_string());
            }
        }
    }
}

#[tokio::test]
async fn by_default_each_service_is_spread_and_budgeted_and_nothing_is_exposed() {
    let objects = render("minimal", json!({})).await;
    for service in Service::ALL {
        let deployment = &objects.one("Deployment", service.name())["spec"];
        let pod = &deployment["template"];
        assert_eq!(deployment["replicas"], 2);
        assert_eq!(
            pod["spec"]["containers"][0]["image"],
            concat!("intent-ledger:", env!("CARGO_PKG_VERSION"))
        );
        assert_eq!(pod["spec"]["topologySpreadConstraints"][0]["labelSelector"], deployment["selector"]);
        assert_eq!(
            objects.one("PodDisruptionBudget", service.name())["spec"]["selector"],
            deployment["selector"]
        );
    }
    let kinds = BTreeSet::from_iter(objects.0.iter().map(|object| text(&object["kind"])));
    assert_eq!(
        kinds,
        ["CronJob", "Deployment", "Job", "PodDisruptionBudget", "Service", "ServiceAccount"].into()
    );
    assert!(objects.all("Service").iter().all(|service| service["spec"]["type"] == "ClusterIP"));
    assert_eq!(objects.one("CronJob", "recover")["spec"]["suspend"], true);
}

#[tokio::test]
async fn a_service_overrides_the_defaults_even_with_zero_or_false() {
    let relay = json!({"replicas": 0, "podDisruptionBudget": {"enabled": false}, "resources": {"requests": {"cpu": 2}}});
    let no_fixed_user =
        json!({"podSecurityContext": {"runAsUser": null, "runAsGroup": null, "fsGroup": null}});
    let objects = render("production", json!({"relay": relay, "defaults": no_fixed_user})).await;
    let relay = &objects.one("Deployment", "relay")["spec"];
    assert_eq!(relay["replicas"], 0);
    let pod = &relay["template"]["spec"];
    assert_eq!(pod["containers"][0]["resources"]["requests"], json!({"cpu": 2, "memory": "128Mi"}));
    assert_eq!(
        pod["securityContext"],
        json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}})
    );
    assert_eq!(objects.all("PodDisruptionBudget").len(), Service::ALL.len() - 1);
    assert_eq!(objects.one("Deployment", "dispatcher")["spec"]["replicas"], 2);
    // Its autoscaler has the say.
    assert!(objects.one("Deployment", "intake")["spec"]["replicas"].is_null());
}

#[tokio::test]
async fn a_pod_gets_only_the_credentials_and_the_egress_that_it_uses() {
    let objects = render("production", json!({})).await;
    let on_kafka =
        BTreeSet::from(["dispatcher", "intake", "migrate", "reconciler", "relay", "venue-adapter"]);
    assert_eq!(mentioning(objects.pods(), "ledger-kafka"), on_kafka);
    assert_eq!(mentioning(objects.all("NetworkPolicy"), "10.2.0.0/24"), on_kafka);
    assert_eq!(mentioning(objects.pods(), "main-venue"), ["venue-adapter"].into());
    assert_eq!(mentioning(objects.all("NetworkPolicy"), "10.3.0.0/24"), ["venue-adapter"].into());
    assert_eq!(mentioning(objects.all("NetworkPolicy"), "ingress-public"), ["intake"].into());
    assert_eq!(mentioning(objects.all("NetworkPolicy"), "ingress-internal"), ["console"].into());
    assert_eq!(objects.all("NetworkPolicy").len(), objects.pods().len());
}

#[tokio::test]
async fn an_empty_list_of_peers_admits_nobody() {
    let nobody = json!({"networkPolicy": {"from": {"clients": [], "operators": [], "monitoring": []}}});
    for policy in render("production", nobody).await.all("NetworkPolicy") {
        assert!(policy["spec"]["ingress"].is_null(), "{policy}");
    }
}

/// The lifecycle test has no Kafka with TLS or SASL, so these are at least known to the command.
#[tokio::test]
async fn every_variable_is_one_that_its_command_reads_and_every_file_is_mounted() {
    for pod in render("production", json!({})).await.pods() {
        let sources = list(&named(&pod["spec"]["volumes"], "files")["projected"]["sources"]);
        let files = Vec::from_iter(sources.iter().map(|source| text(&source["secret"]["items"][0]["path"])));
        for container in containers(pod) {
            let mut command = offline(&prerequisite("DEPLOY_BINARY"));
            command.args(list(&container["args"]).iter().map(text)).arg("--help");
            let help = run(&mut command, "").await.unwrap();
            for variable in list(&container["env"]) {
                let name = text(&variable["name"]);
                // `tenant apply` shares the variables of `migrate`.
                if name.starts_with("INTENT_LEDGER_") && container["name"] != "tenants" {
                    let is_read = ["=", "]"].iter().any(|end| help.contains(&format!("[env: {name}{end}")));
                    assert!(is_read, "{} does not read {name}", container["args"]);
                }
                if let Some(file) = text(&variable["value"]).strip_prefix("/etc/intent-ledger/") {
                    assert!(files.contains(&file), "{} lacks {file}", component_of(pod));
                }
            }
        }
    }
}

#[tokio::test]
async fn the_reference_venue_is_declared_at_its_service() {
    let objects = render("sandbox", json!({})).await;
    let service = objects.one("Service", "reference-venue");
    let url =
        format!("http://{}:{}", text(&service["metadata"]["name"]), service["spec"]["ports"][0]["port"]);
    let tenant_file = text(&objects.one("ConfigMap", "migrate")["data"]["tenants.toml"]);
    assert!(tenant_file.contains(&format!("\nurl = \"{url}\"\n")), "{tenant_file}");
    assert!(selects(
        &service["spec"]["selector"],
        &objects.one("StatefulSet", "reference-venue")["spec"]["template"]
    ));
}

#[tokio::test]
async fn a_market_may_have_a_name_in_any_script() {
    let market = json!({"venue": "sandbox", "base": "A", "quote": "B", "tick": "1", "lot": "1"});
    let markets = json!({"小熊猫-USDT": market, "BRK B": market, "M&M/INR": market});
    let objects = render("sandbox", json!({"tenants": {"acme": {"markets": markets}}})).await;
    let tenant_file = text(&objects.one("ConfigMap", "migrate")["data"]["tenants.toml"]);
    for key in ["小熊猫-USDT", "BRK B", r"M\u0026M/INR"] {
        assert!(tenant_file.contains(&format!(".\"markets\".\"{key}\"]\n")), "{tenant_file}");
    }
}

#[tokio::test]
async fn alerts_and_panels_ask_for_the_series_that_the_service_monitor_labels() {
    let objects =
        render("production", json!({"monitoring": {"prometheusRule": {"disabled": ["LedgerHalted"]}}})).await;
    let (monitor, service) = (&objects.one("ServiceMonitor", "")["spec"], objects.one("Service", "metrics"));
    assert!(selects(&monitor["selector"]["matchLabels"], service));
    let port = named(&service["spec"]["ports"], text(&monitor["endpoints"][0]["port"]));
    for deployment in objects.all("Deployment") {
        let pod = &deployment["spec"]["template"];
        assert!(selects(&service["spec"]["selector"], pod));
        assert_eq!(
            named(&pod["spec"]["containers"][0]["ports"], text(&port["targetPort"]))["containerPort"],
            9090
        );
    }

    let rules = list(&objects.one("PrometheusRule", "")["spec"]["groups"][0]["rules"]);
    let source = std::fs::read_to_string(format!("{CHART}/files/alerts.yaml")).unwrap();
    assert_eq!(rules.len(), source.matches("- alert:").count() - 1);
    let files = objects.one("ConfigMap", "dashboard")["data"].as_object().unwrap();
    let dashboard: Value = serde_json::from_str(text(files.values().next().unwrap())).unwrap();
    let targets = Vec::from_iter(list(&dashboard["panels"]).iter().flat_map(|panel| list(&panel["targets"])));
    assert!(!targets.is_empty());

    let relabeling = &monitor["endpoints"][0]["relabelings"][0];
    let scope = format!(
        r#"{{namespace="trading",{}={}"#,
        text(&relabeling["targetLabel"]),
        relabeling["replacement"]
    );
    for query in rules.iter().chain(targets).map(|item| text(&item["expr"])) {
        assert_eq!(query.matches(&scope).count(), query.matches("ledger_").count(), "{query}");
        assert!(!query.contains("}{"), "{query}");
    }
}

#[tokio::test]
async fn the_longest_release_names_stay_short_enough_and_apart() {
    let mut names = BTreeSet::new();
    for last in ["a", "b"] {
        let yaml = template(&("r".repeat(52) + last), "sandbox", &json!({})).await.unwrap();
        for object in Objects::parse(&yaml).await.0 {
            let name = text(&object["metadata"]["name"]);
            assert!(name.len() <= 52 && names.insert(format!("{} {name}", object["kind"])), "{name}");
        }
    }
}
