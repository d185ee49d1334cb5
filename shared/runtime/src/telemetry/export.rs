//! Trace export by OTLP over HTTP, configured by the standard `OTEL_*` variables.

use anyhow::{Context as _, ensure};
use opentelemetry::Context;
use opentelemetry::trace::{SpanContext, SpanId, SpanKind, TraceId, TracerProvider};
use opentelemetry_otlp::{SpanExporter, WithHttpConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{
    Config, IdGenerator, RandomIdGenerator, Sampler, SamplingDecision, SdkTracer, SdkTracerProvider,
    ShouldSample, SpanData,
};
use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use tracing::Subscriber;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::registry::LookupSpan;

const DEFAULT_SAMPLING_RATIO: f64 = 0.01;

static EXPORT: OnceLock<Export> = OnceLock::new();

pub(crate) struct Export {
    pub tracer: SdkTracer,
    /// Asked before a span is built, so that an unsampled request pays for nothing else.
    sampler: Box<dyn ShouldSample>,
}

/// `None` while export is off.
pub(crate) fn export() -> Option<&'static Export> {
    EXPORT.get()
}

pub(super) fn start(service: &str) -> anyhow::Result<Option<SdkTracerProvider>> {
    let is = |name, value: &str| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    let off = is("OTEL_SDK_DISABLED", "true") || is("OTEL_TRACES_EXPORTER", "none");
    let Some((name, endpoint)) = exporter_variable("ENDPOINT").filter(|_| !off) else { return Ok(None) };
    // The exporter would accept a mistyped address, and then lose every span.
    let is_http = |url: reqwest::Url| matches!(url.scheme(), "http" | "https");
    ensure!(endpoint.parse().is_ok_and(is_http), "{name} must be a URL, such as http://collector:4318");
    let exporter = SpanExporter::builder().with_http().with_http_client(http_client()?).build();
    let exporter = exporter.context("cannot set up the OTLP exporter")?;
    let service = variable("OTEL_SERVICE_NAME").unwrap_or_else(|| service.to_owned());
    let provider = SdkTracerProvider::builder()
        .with_batch_exporter(Reporting { exporter, failing: AtomicBool::new(false) })
        .with_resource(Resource::builder().with_service_name(service).build())
        .with_sampler(Sampler::AlwaysOn)
        .with_id_generator(Ids)
        .build();
    let sampler = match variable("OTEL_TRACES_SAMPLER") {
        Some(_) => Config::default().sampler,
        None => Box::new(Sampler::ParentBased(Box::new(Sampler::TraceIdRatioBased(DEFAULT_SAMPLING_RATIO)))),
    };
    EXPORT.get_or_init(|| Export { tracer: provider.tracer("intent-ledger"), sampler });
    Ok(Some(provider))
}

/// The exporter's own client reads none of the standard variables for certificates.
fn http_client() -> anyhow::Result<reqwest::blocking::Client> {
    let timeout = exporter_variable("TIMEOUT").and_then(|(_, milliseconds)| milliseconds.parse().ok());
    let mut client =
        reqwest::blocking::Client::builder().timeout(Duration::from_millis(timeout.unwrap_or(10_000)));
    let read = |setting| {
        let file = exporter_variable(setting);
        file.map(|(name, path)| std::fs::read(&path).with_context(|| format!("{name}: cannot read {path}")))
            .transpose()
    };
    if let Some(pem) = read("CERTIFICATE")? {
        let authorities = reqwest::Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
        client = client.tls_certs_merge(authorities.context("OTEL_EXPORTER_OTLP_CERTIFICATE must be PEM")?);
    }
    let complaint = "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE must be PEM, and OTEL_EXPORTER_OTLP_CLIENT_KEY its key in PKCS #8";
    match (read("CLIENT_CERTIFICATE")?, read("CLIENT_KEY")?) {
        (Some(pem), Some(key)) => {
            client = client.identity(reqwest::Identity::from_pkcs8_pem(&pem, &key).context(complaint)?)
        }
        (None, None) => {}
        _ => anyhow::bail!(complaint),
    }
    // A blocking client cannot be built on a thread of the async runtime.
    Ok(std::thread::spawn(|| client.build()).join().expect("building a client does not panic")?)
}

/// The name and the value of the variable for traces or, failing that, of the one for all signals.
fn exporter_variable(setting: &str) -> Option<(String, String)> {
    let names = ["TRACES_", ""].map(|signal| format!("OTEL_EXPORTER_OTLP_{signal}{setting}"));
    names.into_iter().find_map(|name| variable(&name).map(|value| (name, value)))
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Export {
    /// Rolls fresh dice, because a client could pick trace ids that a ratio always selects.
    pub fn samples(&self, parent: Option<&Context>) -> bool {
        let dice = TraceId::from(rand::random::<u128>());
        let result = self.sampler.should_sample(parent, dice, "", &SpanKind::Server, &[], &[]);
        result.decision == SamplingDecision::RecordAndSample
    }

    /// Exports hops only: the spans of dependencies hold URLs, and so client ids (invariant 11).
    pub(super) fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        tracing_opentelemetry::layer()
            .with_tracer(self.tracer.clone())
            .with_location(false)
            .with_threads(false)
            .with_target(false)
            .with_tracked_inactivity(false)
            .with_filter(filter_fn(|span| span.is_span() && span.target() == crate::trace::TARGET))
    }
}

/// Says when export stops and starts working, which the SDK does not.
#[derive(Debug)]
struct Reporting {
    exporter: SpanExporter,
    failing: AtomicBool,
}

impl opentelemetry_sdk::trace::SpanExporter for Reporting {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        let outcome = self.exporter.export(batch).await;
        // The error itself may quote the endpoint's credentials.
        match (self.failing.swap(outcome.is_err(), Relaxed), outcome.is_err()) {
            (false, true) => tracing::warn!("the OTLP endpoint is not taking spans, so they are dropped"),
            (true, false) => tracing::info!("the OTLP endpoint is taking spans again"),
            _ => {}
        }
        outcome
    }

    fn set_resource(&mut self, resource: &Resource) {
        self.exporter.set_resource(resource);
    }
}

thread_local! {
    static CHOSEN_IDS: Cell<Option<(TraceId, SpanId)>> = const { Cell::new(None) };
}

/// Gives the span that `start` makes these ids. The SDK takes ids from its generator only.
pub(crate) fn with_ids<T>(ids: &SpanContext, start: impl FnOnce() -> T) -> T {
    CHOSEN_IDS.set(Some((ids.trace_id(), ids.span_id())));
    let span = start();
    CHOSEN_IDS.set(None);
    span
}

#[derive(Debug)]
struct Ids;

impl IdGenerator for Ids {
    fn new_trace_id(&self) -> TraceId {
        CHOSEN_IDS.get().map_or_else(|| RandomIdGenerator::default().new_trace_id(), |(trace, _)| trace)
    }

    fn new_span_id(&self) -> SpanId {
        CHOSEN_IDS.get().map_or_else(|| RandomIdGenerator::default().new_span_id(), |(_, span)| span)
    }
}
