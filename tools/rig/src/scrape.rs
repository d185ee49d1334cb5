//! Reading a child's health and metrics.

use anyhow::Result;
use std::sync::LazyLock;
use std::time::Duration;

pub(crate) async fn fetch(url: &str) -> Result<String> {
    // No connection is kept: its other end may be killed, and callers may be on different runtimes.
    static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
        let builder = reqwest::Client::builder().no_proxy().pool_max_idle_per_host(0);
        builder.timeout(Duration::from_secs(10)).build().expect("the TLS library starts")
    });
    Ok(HTTP.get(url).send().await?.error_for_status()?.text().await?)
}

/// The sum of the samples of `name` that have all of `labels`, in Prometheus's text format.
pub(crate) fn sum(metrics: &str, name: &str, labels: &[(&str, &str)]) -> f64 {
    let value_of = |line: &str| {
        let (written, value) = line.strip_prefix(name)?.rsplit_once(' ')?;
        let has = |(label, wanted): &(&str, &str)| {
            ['{', ','].iter().any(|before| written.contains(&format!("{before}{label}=\"{wanted}\"")))
        };
        let is_wanted = (written.is_empty() || written.starts_with('{')) && labels.iter().all(has);
        value.parse::<f64>().ok().filter(|_| is_wanted)
    };
    metrics.lines().filter_map(value_of).fold(0.0, |sum, value| sum + value)
}
