//! One trace for each order, across processes, as an OTLP collector receives it.

use crate::connections::servers::{Certificates, https_before};
use crate::world::{Reply, World, buy, eventually, patient, until};
use axum::Router;
use axum::body::Bytes;
use axum::extract::State as Shared;
use axum::http::HeaderMap;
use axum::routing::post;
use domain::{Ref, State};
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use prost::Message;
use protocol::client::Intent;
use reqwest::Method;
use serde_json::json;
use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

const CLIENT_SPAN: &str = "00f067aa0ba902b7";

#[derive(Clone, Debug)]
pub struct Span {
    trace: String,
    id: String,
    parent: String,
    service: String,
    name: String,
    attributes: HashMap<String, String>,
}

pub struct Collector {
    url: String,
    pub spans: Arc<Mutex<Vec<Span>>>,
}

fn attributes(pairs: Vec<KeyValue>) -> HashMap<String, String> {
    let text = |value| match value {
        any_value::Value::StringValue(text) => text,
        any_value::Value::IntValue(number) => number.to_string(),
        other => format!("{other:?}"),
    };
    pairs.into_iter().filter_map(|pair| Some((pair.key, text(pair.value?.value?)))).collect()
}

impl Collector {
    pub async fn start() -> Self {
        async fn receive(Shared(spans): Shared<Arc<Mutex<Vec<Span>>>>, body: Bytes) {
            for source in ExportTraceServiceRequest::decode(body).unwrap().resource_spans {
                let service = attributes(source.resource.unwrap().attributes)["service.name"].clone();
                let received =
                    source.scope_spans.into_iter().flat_map(|scope| scope.spans).map(|span| Span {
                        trace: hex::encode(span.trace_id),
                        id: hex::encode(span.span_id),
                        parent: hex::encode(span.parent_span_id),
                        service: service.clone(),
                        name: span.name,
                        attributes: attributes(span.attributes),
                    });
                spans.lock().unwrap().extend(received);
            }
        }
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let collector =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), spans: Arc::default() };
        let routes = Router::new().route("/v1/traces", post(receive)).with_state(collector.spans.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        collector
    }

    pub fn env(&self, sampler: &str) -> Vec<(&'static str, String)> {
        vec![
            ("OTEL_EXPORTER_OTLP_ENDPOINT", self.url.clone()),
            ("OTEL_TRACES_SAMPLER", sampler.into()),
            ("OTEL_BSP_SCHEDULE_DELAY", "100".into()),
        ]
    }

    /// A world in which only what a client marks as sampled is sampled.
    async fn world(&self) -> World {
        let env = self.env("parentbased_always_off");
        // An order that a slow machine put in doubt would be traced too.
        let world = World::with(|setup| (setup.env, setup.file.answer_timeout) = (env.clone(), "30s")).await;
        env.iter().for_each(|(name, value)| world.venue.process.set_env(name, value));
        world.venue.process.kill();
        world.venue.process.start().await.unwrap();
        world
    }

    /// Waits until the trace has these spans about `intent`, and every span leads up to `root`.
    async fn has(&self, trace: &str, root: &str, intent: Ref, expected: &[(&str, &str)]) -> Vec<Span> {
        eventually(async || {
            let spans: Vec<_> =
                self.spans.lock().unwrap().iter().filter(|it| it.trace == trace).cloned().collect();
            let about_it =
                spans.iter().filter(|span| span.attributes.get("ref") == Some(&intent.to_string()));
            let found: BTreeSet<_> =
                about_it.map(|span| (span.service.as_str(), span.name.as_str())).collect();
            if let Some(missing) = expected.iter().find(|span| !found.contains(span)) {
                return Err(format!("no {missing:?} among {found:?}"));
            }
            match spans
                .iter()
                .find(|span| span.parent != root && !spans.iter().any(|it| it.id == span.parent))
            {
                Some(orphan) => Err(format!("{orphan:?} has no parent")),
                None => Ok(spans),
            }
        })
        .await
    }
}

#[tokio::test]
async fn an_order_that_shares_its_batches_has_one_connected_trace() {
    let collector = Collector::start().await;
    let world = collector.world().await;
    let trace = "4bf92f3577b34da6a3ce929d0e0e4736";
    let orders: Vec<_> = (0..20).map(|_| world.acme.complete(patient(buy("0.01", "60000")))).collect();

    // With the relay away, the traced order waits among the others, and travels in their batches.
    world.stop(rig::Service::Relay).await;
    world.acme.api.post("/v1/intents/batch", json!({"intents": orders[..10]})).await.expect(200);
    let traced = world.acme.api.request(Method::POST, "/v1/intents").json(&orders[10]);
    let traced = traced.header("traceparent", format!("00-{trace}-{CLIENT_SPAN}-01"));
    let traced: Intent = Reply::to(traced).await.unwrap().expect(202).read();
    world.acme.api.post("/v1/intents/batch", json!({"intents": orders[11..]})).await.expect(200);
    world.ledger.start().await.unwrap();

    let path = [
        ("intake", "commit intent and outbox entry"),
        ("relay", "send intents"),
        ("dispatcher", "process intents"),
        ("relay", "send commands.sandbox"),
        ("venue-adapter", "process commands.sandbox"),
        ("venue-adapter", "venue command"),
        ("reconciler", "process reports"),
        ("relay", "send events"),
    ];
    let spans = collector.has(trace, CLIENT_SPAN, traced.reference, &path).await;
    let send = spans.iter().find(|it| it.service == "venue-adapter" && it.name == "venue command").unwrap();
    // It is claimed anew if the adapter is slow to take it.
    let history = world.acme.track(orders[10].clone(), &traced).history().await;
    let epoch = history.last().unwrap().claim_epoch.to_string();
    assert_eq!((send.attributes["tenant"].as_str(), &send.attributes["claim_epoch"]), ("acme", &epoch));
    eventually(async || {
        let spans = collector.spans.lock().unwrap();
        let is_at_venue = |span: &Span| span.service == "reference-venue" && span.parent == send.id;
        spans.iter().any(is_at_venue).then_some(()).ok_or("the venue has no span".into())
    })
    .await;
    assert!(
        collector.spans.lock().unwrap().iter().all(|span| span.trace == trace),
        "its neighbours have no spans"
    );
    world.finish().await;
}

#[tokio::test]
async fn an_unsampled_order_that_is_fenced_gets_one_connected_trace() {
    let collector = Collector::start().await;
    let world = collector.world().await;
    world.venue.inject(|faults| faults.hold_commands = 1).await;

    let order = world.acme.place(buy("0.01", "60000")).await;
    order.reaches(State::NotAcceptedFenced).await;

    let path = [
        ("reconciler", "await claim"),
        ("reconciler", "await venue"),
        ("relay", "send probes.sandbox"),
        ("venue-adapter", "venue query"),
        ("venue-adapter", "venue fence"),
        ("reconciler", "process reports"),
    ];
    let trace = order.reference.to_string();
    let spans = collector.has(&trace, "", order.reference, &path).await;
    assert_eq!(spans.iter().filter(|span| span.parent.is_empty()).count(), 1, "one root");
    let log = world.ledger.replica(rig::Service::Reconciler, 0).log();
    assert!(log.contains(&format!(r#""trace_id":"{trace}""#)), "{log}");
    world.finish().await;
}

#[tokio::test]
async fn spans_are_compressed_and_go_to_a_collector_under_a_private_authority() {
    let (dir, encodings) = (tempfile::tempdir().unwrap(), Arc::new(Mutex::new(Vec::new())));
    let (certificates, received) = (Certificates::make_in(dir.path()), encodings.clone());
    let receive = move |headers: HeaderMap| {
        received.lock().unwrap().push(headers["content-encoding"].clone());
        std::future::ready(())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = https_before(listener.local_addr().unwrap(), &certificates).await;
    tokio::spawn(axum::serve(listener, Router::new().route("/v1/traces", post(receive))).into_future());
    let mut env = Collector { url, spans: Arc::default() }.env("always_on");
    env.push(("OTEL_EXPORTER_OTLP_COMPRESSION", "gzip".into()));
    env.push(("OTEL_EXPORTER_OTLP_CERTIFICATE", certificates.path("ca.pem")));
    let world = World::with(|setup| setup.env = env).await;

    world.acme.rest(buy("1", "60000")).await;

    until("spans arrive", async || !encodings.lock().unwrap().is_empty()).await;
    assert_eq!(encodings.lock().unwrap()[0], "gzip");
}
