//! Waiting for a dependency to come back.

use std::borrow::Cow;
use std::fmt::Display;
use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const BETWEEN_WARNINGS: Duration = Duration::from_secs(10);

/// Paces the attempts at something that keeps failing, and the warnings about it.
pub struct Backoff {
    what: Cow<'static, str>,
    failures: u32,
    warned_at: Option<Instant>,
    /// The log's last word on this is a warning.
    owes_all_clear: bool,
}

impl Backoff {
    pub fn new(what: &'static str) -> Self {
        Self { what: what.into(), failures: 0, warned_at: None, owes_all_clear: false }
    }

    /// Warns, unless it has just done so, and sleeps until the next attempt is due.
    pub async fn failed(&mut self, error: &(impl Display + Sync)) {
        tokio::time::sleep(self.pause_after(error)).await;
    }

    pub fn succeeded(&mut self) {
        if std::mem::take(&mut self.owes_all_clear) {
            tracing::info!(failures = self.failures, "{}: working again", self.what);
        }
        self.failures = 0;
    }

    fn pause_after(&mut self, error: &impl Display) -> Duration {
        let pause = FIRST_PAUSE.saturating_mul(2u32.saturating_pow(self.failures)).min(LONGEST_PAUSE);
        self.failures = self.failures.saturating_add(1);
        if self.warned_at.is_none_or(|at| at.elapsed() >= BETWEEN_WARNINGS) {
            let error = format!("{error:#}");
            tracing::warn!(%error, failures = self.failures, "{}: failed, will try again", self.what);
            self.warned_at = Some(Instant::now());
            self.owes_all_clear = true;
        }
        // Replicas that failed together should not all return together.
        pause.mul_f32(rand::random_range(0.75..=1.0))
    }
}

/// Repeats `attempt` until it succeeds. Never use it to send a command (invariant 3).
pub async fn retry<T, E: Display, F: Future<Output = Result<T, E>>>(
    what: &str,
    mut attempt: impl FnMut() -> F,
) -> T {
    let mut backoff = Backoff { what: what.to_owned().into(), ..Backoff::new("") };
    loop {
        let pause = match attempt().await {
            Ok(value) => {
                backoff.succeeded();
                return value;
            }
            Err(error) => backoff.pause_after(&error),
        };
        tokio::time::sleep(pause).await;
    }
}
