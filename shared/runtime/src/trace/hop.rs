//! A stage's span for one intent or request.

use super::{intent_attributes, traceparent};
use crate::telemetry::{Export, export};
use opentelemetry::trace::{SpanKind, Status, TraceContextExt};
use opentelemetry::{Context, Value};
use protocol::topics::{Envelope, Topic, Trace};
use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};
use tracing::Span;
use tracing_opentelemetry::OpenTelemetrySpanExt;

pub(crate) const TARGET: &str = "hop";

/// A sampled intent travels in Kafka records of its own, so clients may not ask for that freely.
const CLIENT_SAMPLES_PER_SECOND: u32 = 100;

/// A span that ends when it is dropped. It does nothing if its trace is not sampled.
#[derive(Default)]
pub struct Hop(Option<Box<Sampled>>);

struct Sampled {
    /// `None` while export is off: the trace then passes through, and still marks the logs.
    span: Option<Span>,
    context: Context,
}

impl Hop {
    /// The server span of an HTTP request, which decides whether its intents are sampled.
    /// `route` is the pattern, never the path, which may hold a client's id (invariant 11).
    pub fn request(method: &str, route: &'static str, client_traceparent: Option<&str>) -> Self {
        let client = client_traceparent.and_then(traceparent::parse);
        let ask_sampler = |parent| export().is_some_and(|export: &Export| export.samples(parent));
        let sampled = match &client {
            Some(client) if traceparent::sampled(client) => within_client_allowance() || ask_sampler(None),
            unsampled => ask_sampler(unsampled.as_ref()),
        };
        if !sampled {
            return Self::default();
        }
        let hop = Self::start(&format!("{method} {route}"), SpanKind::Server, client.unwrap_or_default());
        hop.set("http.request.method", method);
        hop.set("http.route", route);
        hop.set("url.scheme", "http");
        hop
    }

    /// A child of the intent's latest span, which it replaces as the parent of the next.
    pub fn follow(name: &str, kind: SpanKind, trace: &mut Option<Trace>, claim_epoch: Option<u32>) -> Self {
        let Some(trace) = trace else { return Self::default() };
        let Some(parent) = traceparent::parse(&trace.traceparent) else { return Self::default() };
        let hop = Self::start(name, kind, parent);
        if let Some(Sampled { span: Some(_), context }) = hop.0.as_deref() {
            context.span().set_attributes(intent_attributes(&trace.tenant, trace.reference, claim_epoch));
            trace.traceparent = traceparent::format(context.span().span_context());
        }
        hop
    }

    fn start(name: &str, kind: SpanKind, parent: Context) -> Self {
        if export().is_none() {
            return Self(Some(Box::new(Sampled { span: None, context: parent })));
        }
        let span =
            tracing::info_span!(target: TARGET, parent: None, "hop", otel.name = name, otel.kind = ?kind);
        match span.set_parent(parent) {
            Ok(()) => Self(Some(Box::new(Sampled { context: span.context(), span: Some(span) }))),
            Err(_) => Self::default(),
        }
    }

    /// What the next stage needs to continue the trace, if it is sampled.
    pub fn traceparent(&self) -> Option<String> {
        self.0.as_ref().map(|sampled| traceparent::format(sampled.context.span().span_context()))
    }

    pub fn set(&self, key: &'static str, value: impl Display) {
        if let Some(span) = self.span() {
            span.set_attribute(key, value.to_string());
        }
    }

    /// The HTTP status of the reply.
    pub fn set_status(&self, status: u16) {
        let Some(span) = self.span() else { return };
        span.set_attribute("http.response.status_code", Value::I64(status.into()));
        if status >= 500 {
            self.set("error.type", status);
            span.set_status(Status::error(""));
        }
    }

    /// What `work` logs carries the trace id.
    pub fn in_scope<T>(&self, work: impl FnOnce() -> T) -> T {
        // Entering the span instead would end it at the moment of the exit.
        let _attached = self.0.as_ref().map(|sampled| sampled.context.clone().attach());
        work()
    }

    fn span(&self) -> Option<&Span> {
        self.0.as_ref()?.span.as_ref()
    }
}

/// Hops for the traced envelopes of a batch that was read from `topic`.
pub fn consume<T>(topic: &Topic, batch: &mut [Envelope<T>]) -> Vec<Hop> {
    messaging("process", SpanKind::Consumer, topic, batch)
}

/// Hops for the traced envelopes of a batch that is about to be sent to `topic`.
pub fn publish<T>(topic: &Topic, batch: &mut [Envelope<T>]) -> Vec<Hop> {
    messaging("send", SpanKind::Producer, topic, batch)
}

fn messaging<T>(operation: &str, kind: SpanKind, topic: &Topic, batch: &mut [Envelope<T>]) -> Vec<Hop> {
    let follow = |envelope: &mut Envelope<T>| {
        let name = format!("{operation} {topic}");
        let hop = Hop::follow(&name, kind.clone(), &mut envelope.trace, envelope.claim_epoch);
        hop.set("messaging.system", "kafka");
        hop.set("messaging.operation.name", operation);
        hop.set("messaging.operation.type", operation);
        hop.set("messaging.destination.name", topic);
        hop
    };
    batch.iter_mut().filter(|envelope| envelope.trace.is_some()).map(follow).collect()
}

fn within_client_allowance() -> bool {
    static WINDOW: Mutex<Option<(Instant, u32)>> = Mutex::new(None);
    let mut window = WINDOW.lock().expect("nothing panics under this lock");
    window.take_if(|(opened, _)| opened.elapsed() >= Duration::from_secs(1));
    let (_, asked) = window.get_or_insert_with(|| (Instant::now(), 0));
    *asked += 1;
    *asked <= CLIENT_SAMPLES_PER_SECOND
}
