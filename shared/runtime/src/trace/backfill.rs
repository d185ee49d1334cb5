//! Spans after the fact, for an intent that nobody sampled until it became UNKNOWN.

use super::{intent_attributes, traceparent};
use crate::telemetry::{export, with_ids};
use domain::{Ref, Timestamp};
use opentelemetry::Context;
use opentelemetry::trace::{Span, TraceContextExt, Tracer};

/// Emits each step (name, start, end) under `traceparent`. Unless that names a client's span, it
/// also emits that span, as the root, so that the trace is connected.
pub fn backfill(
    traceparent: &str,
    continues_client_trace: bool,
    tenant: &str,
    reference: Ref,
    claim_epoch: u32,
    steps: &[(&'static str, Timestamp, Timestamp)],
) {
    let (Some(export), Some(parent)) = (export(), traceparent::parse(traceparent)) else { return };
    let emit = |name: &'static str, start: Timestamp, end: Timestamp, parent: &Context| {
        let attributes = intent_attributes(tenant, reference, Some(claim_epoch));
        let span = export.tracer.span_builder(name).with_start_time(start).with_attributes(attributes);
        span.start_with_context(&export.tracer, parent).end_with_timestamp(end.max(start).into());
    };
    if !continues_client_trace {
        let start = steps.iter().map(|&(_, start, _)| start).min().unwrap_or_else(chrono::Utc::now);
        let end = steps.iter().map(|&(_, _, end)| end).max().unwrap_or(start);
        with_ids(parent.span().span_context(), || emit("intent", start, end, &Context::new()));
    }
    for &(name, start, end) in steps {
        emit(name, start, end, &parent);
    }
}
