//! Waiting for conditions, never for time.

use std::time::{Duration, Instant};

/// Only a failing test waits this long.
pub const TIMEOUT: Duration = Duration::from_secs(120);

/// Tries until `attempt` succeeds. If it never does, panics with its last complaint.
pub async fn eventually<T>(mut attempt: impl AsyncFnMut() -> Result<T, String>) -> T {
    let started = Instant::now();
    loop {
        match attempt().await {
            Ok(outcome) => return outcome,
            Err(complaint) => assert!(started.elapsed() < TIMEOUT, "gave up waiting: {complaint}"),
        }
        let pause = (started.elapsed() / 10).clamp(Duration::from_millis(15), Duration::from_millis(200));
        tokio::time::sleep(pause).await;
    }
}

pub async fn until(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    eventually(async || if holds().await { Ok(()) } else { Err(format!("until {what}")) }).await;
}
