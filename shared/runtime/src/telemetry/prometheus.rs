//! The recorder behind the `metrics` macros.

use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

const LATENCY_BUCKETS: [f64; 17] =
    [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 5., 10., 30., 60., 300.];
const UPKEEP_EVERY: Duration = Duration::from_secs(5);

static RECORDER: OnceLock<PrometheusHandle> = OnceLock::new();

pub(super) fn install() -> anyhow::Result<()> {
    let recorder = PrometheusBuilder::new()
        .set_buckets_for_metric(Matcher::Suffix("_seconds".into()), &LATENCY_BUCKETS)?
        .install_recorder()?;
    let recorder = RECORDER.get_or_init(|| recorder);
    // A histogram keeps every sample until a scrape or the upkeep folds it into buckets.
    thread::Builder::new().name("metrics-upkeep".into()).spawn(|| {
        loop {
            thread::sleep(UPKEEP_EVERY);
            recorder.run_upkeep();
        }
    })?;
    Ok(())
}

/// Every metric of this process, in the text format of Prometheus.
pub fn render_metrics() -> String {
    RECORDER.get().map(PrometheusHandle::render).unwrap_or_default()
}

/// Alerts fire on its absence.
pub fn mark_running(component: &'static str) {
    metrics::gauge!("ledger_running", "component" => component).set(1);
}
