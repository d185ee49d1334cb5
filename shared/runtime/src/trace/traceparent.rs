//! The W3C `traceparent` header.

use opentelemetry::Context;
use opentelemetry::propagation::{Extractor, TextMapPropagator};
use opentelemetry::trace::{SpanContext, TraceContextExt};
use opentelemetry_sdk::propagation::TraceContextPropagator;

/// A client's header is stored with its intent. Today's version has 55 bytes; later ones may add fields.
const MAX_BYTES: usize = 128;

pub fn is_valid(traceparent: &str) -> bool {
    parse(traceparent).is_some()
}

pub fn is_sampled(traceparent: &str) -> bool {
    parse(traceparent).as_ref().is_some_and(sampled)
}

pub(super) fn parse(traceparent: &str) -> Option<Context> {
    // The propagator would take ids that are too short.
    let shaped =
        traceparent.len() <= MAX_BYTES && traceparent.split('-').take(4).map(str::len).eq([2, 32, 16, 2]);
    shaped
        .then(|| TraceContextPropagator::new().extract_with_context(&Context::new(), &Header(traceparent)))
        .filter(|context| context.span().span_context().is_valid())
}

pub(super) fn sampled(context: &Context) -> bool {
    context.span().span_context().is_sampled()
}

pub(super) fn format(span: &SpanContext) -> String {
    format!("00-{}-{}-{:02x}", span.trace_id(), span.span_id(), span.trace_flags())
}

struct Header<'a>(&'a str);

impl Extractor for Header<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        (key == "traceparent").then_some(self.0)
    }

    fn keys(&self) -> Vec<&str> {
        vec!["traceparent"]
    }
}
