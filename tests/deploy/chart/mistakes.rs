//! Values that the chart refuses before anything is installed.

use crate::tools::template;
use serde_json::{Value, json};

async fn refuses(mistakes: &[(Value, &str)]) {
    for (values, culprit) in mistakes {
        let Err(refusal) = template("ledger", "minimal", values).await else {
            panic!("{values} was accepted")
        };
        assert!(refusal.contains(culprit), "{values} got a refusal without `{culprit}`: {refusal}");
    }
}

#[tokio::test]
async fn an_unknown_key_is_refused_at_any_depth() {
    refuses(&[
        (json!({"postgress": {}}), "postgress"),
        (json!({"postgres": {"url": "postgres://ledger@db/ledger"}}), "'url'"),
        (json!({"defaults": {"replicaCount": 3}}), "replicaCount"),
        (json!({"relay": {"ingress": {"enabled": true}}}), "ingress"),
        (json!({"intake": {"resources": {"limit": {"memory": "1Gi"}}}}), "limit"),
        (json!({"jobs": {"replicas": 2}}), "replicas"),
        (json!({"kafka": {"sasl": {"password": "hunter2"}}}), "password"),
        (json!({"venues": {"main": {"url": "https://a.example.com", "token": "x"}}}), "token"),
        (json!({"tenants": {"acme": {"enforceFunds": false}}}), "enforceFunds"),
    ])
    .await;
}

#[tokio::test]
async fn a_malformed_value_is_refused_by_name() {
    let market = |market| json!({"tenants": {"acme": {"markets": market}}});
    refuses(&[
        (json!({"kafka": {"brokers": "kafka:9092"}}), "brokers"),
        (json!({"kafka": {"brokers": ["PLAINTEXT://kafka:9092"]}}), "brokers"),
        (json!({"kafka": {"partitions": 0}}), "partitions"),
        (json!({"kafka": {"sasl": {"mechanism": "gssapi"}}}), "mechanism"),
        (json!({"image": {"tag": 1.10}}), "tag"),
        (json!({"intake": {"replicas": "two"}}), "replicas"),
        (json!({"relay": {"resources": {"limits": {"memory": "1GB"}}}}), "memory"),
        (json!({"console": {"traceUrl": "https://traces.example.com"}}), "traceUrl"),
        (json!({"log": {"level": "verbose"}}), "level"),
        (json!({"tracing": {"endpoint": "collector:4318"}}), "endpoint"),
        (json!({"tenants": {"Acme Ltd": {}}}), "Acme Ltd"),
        (json!({"venues": {"main": {"url": "https://user:secret@a.example.com"}}}), "url"),
        (
            json!({"venues": {"main": {"url": "https://a.example.com", "answer_timeout": 5}}}),
            "answer_timeout",
        ),
        (market(json!({"BTC-USD": {"venue": "main", "tick": 0.01, "lot": "1"}})), "tick"),
        (market(json!({"BTCUSD": {"venue": "main", "tick": "1", "lot": "1"}})), "'base'"),
        (market(json!({"BTC-USD ": {"venue": "main", "tick": "1", "lot": "1"}})), "BTC-USD "),
    ])
    .await;
}

#[tokio::test]
async fn what_is_missing_or_cannot_work_together_is_refused() {
    let anywhere = json!([{"ports": [{"port": 5432}]}]);
    let closed = json!({"enabled": true, "egress": {"postgres": anywhere, "kafka": anywhere}});
    let two_tokens =
        json!({"url": "https://a.example.com", "token_env": "A", "token_secret": {"name": "a", "key": "a"}});
    refuses(&[
        (json!({"postgres": {"urlSecret": {"name": ""}}}), "postgres.urlSecret.name is required"),
        (json!({"kafka": {"brokers": []}}), "kafka.brokers is required"),
        (json!({"kafka": {"sasl": {"mechanism": "plain"}}}), "needs kafka.tls.enabled"),
        (json!({"venues": {"main": {}}}), "venues.main.url is required"),
        (json!({"venues": {"main": two_tokens}}), "token_env"),
        (
            json!({
                "venues": {"main": {"url": "http://a.example.com"}},
                "tenants": {"acme": {"markets": {"BTC-USD": {"venue": "main", "tick": "1", "lot": "1", "fee_allowance": "0"}}}},
            }),
            "allow_plain_http",
        ),
        (json!({"intake": {"ingress": {"enabled": true}}}), "hosts"),
        (json!({"intake": {"port": 9090}}), "must differ"),
        (json!({"intake": {"preStopSeconds": 45}}), "more than preStopSeconds"),
        (json!({"intake": {"autoscaling": {"enabled": true, "minReplicas": 7}}}), "above maxReplicas"),
        (json!({"serviceAccount": {"name": "ours"}}), "serviceAccount"),
        (json!({"networkPolicy": {"enabled": true}}), "postgres"),
        (
            json!({"networkPolicy": closed, "venues": {"main": {"url": "https://a.example.com"}}}),
            "egress.venues",
        ),
        (
            json!({"networkPolicy": closed, "tracing": {"endpoint": "http://collector:4318"}}),
            "egress.tracing",
        ),
        (
            json!({"monitoring": {"prometheusRule": {"enabled": true, "disabled": ["Halted"]}}}),
            "named Halted",
        ),
    ])
    .await;
}
