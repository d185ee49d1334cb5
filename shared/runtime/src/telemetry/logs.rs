//! Logs, on standard error.

use anyhow::Context as _;
use opentelemetry::Context;
use opentelemetry::trace::TraceContextExt;
use std::fmt;
use std::io::{IsTerminal, stderr};
use tracing::{Event, Metadata};
use tracing_subscriber::filter::{FilterExt, LevelFilter, filter_fn};
use tracing_subscriber::fmt::format::{Format, Json, JsonFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent};
use tracing_subscriber::{EnvFilter, Layer, Registry};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Json,
    Text,
}

pub(super) fn layer(format: LogFormat) -> anyhow::Result<impl Layer<Registry>> {
    let wanted = EnvFilter::builder()
        .with_default_directive(LevelFilter::INFO.into())
        .from_env()
        .context("RUST_LOG is not a valid log filter")?;
    // Reporting a failed write to standard error would itself write there, and panic.
    let lines = tracing_subscriber::fmt::layer().with_writer(stderr).log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.with_target(false).with_ansi(stderr().is_terminal()).boxed(),
        LogFormat::Json => {
            let json = Format::default().json().flatten_event(true).with_span_list(false);
            lines.fmt_fields(JsonFields::new()).event_format(WithTraceId(json)).boxed()
        }
    };
    Ok(lines.with_filter(filter_fn(is_our_event).and(wanted)))
}

/// Dependencies log URLs, headers and SQL values, which hold keys and client ids (invariant 11).
/// So they are silent at every level, and the code that calls them reports their errors.
fn is_our_event(metadata: &Metadata) -> bool {
    metadata.is_event() && metadata.module_path().is_some_and(|path| path.starts_with("intent_ledger"))
}

struct WithTraceId(Format<Json>);

impl FormatEvent<Registry, JsonFields> for WithTraceId {
    fn format_event(
        &self,
        context: &FmtContext<Registry, JsonFields>,
        mut writer: Writer,
        event: &Event,
    ) -> fmt::Result {
        let span = Context::map_current(|current| current.span().span_context().clone());
        if !span.is_valid() {
            return self.0.format_event(context, writer, event);
        }
        let mut line = String::new();
        self.0.format_event(context, Writer::new(&mut line), event)?;
        let fields = line.trim_end().strip_suffix('}').ok_or(fmt::Error)?;
        writeln!(writer, r#"{fields},"trace_id":"{}","span_id":"{}"}}"#, span.trace_id(), span.span_id())
    }
}
