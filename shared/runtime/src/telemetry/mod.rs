//! Sets up a process's logs, metrics and trace export.

mod export;
mod logs;
mod prometheus;

pub(crate) use export::{Export, export, with_ids};
pub use logs::LogFormat;
pub use prometheus::{mark_running, render_metrics};

use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_subscriber::layer::SubscriberExt;

#[must_use = "flush it before the process exits, or the last spans are lost"]
pub struct Telemetry {
    provider: Option<SdkTracerProvider>,
}

/// Call once in a process.
pub fn init(service: &str, logs: LogFormat) -> anyhow::Result<Telemetry> {
    let provider = export::start(service)?;
    let subscriber =
        tracing_subscriber::registry().with(logs::layer(logs)?).with(export().map(Export::layer));
    tracing::subscriber::set_global_default(subscriber)?;
    prometheus::install()?;
    Ok(Telemetry { provider })
}

impl Telemetry {
    /// Exports the spans that still wait, giving up after a few seconds.
    pub async fn flush(self) {
        if let Some(provider) = self.provider
            && let Ok(Err(_)) = tokio::task::spawn_blocking(move || provider.shutdown()).await
        {
            tracing::warn!("the last spans were not exported");
        }
    }
}
