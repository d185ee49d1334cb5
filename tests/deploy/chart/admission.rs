//! What a real API server makes of the examples.

use crate::cluster::Cluster;
use crate::tools::{Objects, eventually, examples, selects, template, text};
use serde_json::json;

#[tokio::test]
async fn a_restricted_namespace_admits_every_pod_of_every_example() {
    let cluster = Cluster::start().await;
    let container = json!({"name": "root", "image": "any", "securityContext": {"privileged": true}});
    let privileged = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "root"}, "spec": {"containers": [container]}});
    let refusal = cluster.apply(privileged).await.unwrap_err();
    assert!(refusal.contains(r#"violates PodSecurity "restricted"#), "{refusal}");

    define_monitoring_kinds(&cluster).await;
    for example in examples() {
        let yaml = template(&example, &example, &json!({})).await.unwrap();
        cluster.apply(&yaml).await.unwrap();
        let recover = format!("{example}-intent-ledger-recover");
        cluster.kubectl(&format!("create job {recover} --from=cronjob/{recover}")).await.unwrap();

        for template in Objects::parse(&yaml).await.pods() {
            let labels = &template["metadata"]["labels"];
            eventually(&format!("a Pod with {labels}"), async || {
                match cluster.api.pods().await.iter().any(|pod| selects(labels, pod)) {
                    true => Ok(()),
                    false => Err(cluster.kubectl("get events --field-selector=type=Warning").await?),
                }
            })
            .await;
        }
    }
}

/// By name only: the Prometheus Operator's own schemas are not at hand.
async fn define_monitoring_kinds(cluster: &Cluster) {
    for kind in ["ServiceMonitor", "PrometheusRule"] {
        let plural = kind.to_lowercase() + "s";
        let schema =
            json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let definition = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {"name": format!("{plural}.monitoring.coreos.com")},
            "spec": {
                "group": "monitoring.coreos.com", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            },
        });
        cluster.apply(&definition).await.unwrap();
        let listing = format!("get {}", text(&definition["metadata"]["name"]));
        eventually(kind, async || cluster.kubectl(&listing).await).await;
    }
}
