//! Waiting for conditions.

use anyhow::Result;
use std::time::{Duration, Instant};

/// Only what fails waits this long.
const TIMEOUT: Duration = Duration::from_secs(25);
const POLL: Duration = Duration::from_millis(40);

/// Tries until `attempt` succeeds, or else gives its last error.
pub async fn eventually<T>(mut attempt: impl AsyncFnMut() -> Result<T>) -> Result<T> {
    let started = Instant::now();
    loop {
        match attempt().await {
            Err(_) if started.elapsed() < TIMEOUT => tokio::time::sleep(POLL).await,
            outcome => return outcome,
        }
    }
}

pub async fn until(what: &str, holds: impl Fn() -> bool) -> Result<()> {
    eventually(async || holds().then_some(()).ok_or_else(|| anyhow::anyhow!("Waited in vain until {what}.")))
        .await
}
