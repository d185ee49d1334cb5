//! Obeys `Retry-After`.

use super::Pause;
use chrono::{DateTime, Utc};
use reqwest::header::{DATE, HeaderName, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

const LONGEST: Duration = Duration::from_secs(60);
/// For a 429 that names no time, or none that lies ahead.
const USUAL: Duration = Duration::from_secs(1);

pub struct RetryAfter(watch::Sender<Pause>);

impl RetryAfter {
    pub fn new() -> Self {
        Self(watch::Sender::new(Pause { until: Instant::now(), is_rate_limit: false }))
    }

    pub fn pause(&self) -> Pause {
        *self.0.borrow()
    }

    pub fn note(&self, response: &Response) {
        let (length, is_rate_limit) = match response.status() {
            StatusCode::TOO_MANY_REQUESTS => (Some(stated(response).unwrap_or(USUAL)), true),
            StatusCode::SERVICE_UNAVAILABLE => (stated(response), false),
            _ => return,
        };
        if let Some(until) = length.map(|length| Instant::now() + length.min(LONGEST)) {
            self.0.send_modify(|pause| *pause = Pause { until: until.max(pause.until), is_rate_limit });
        }
    }

    pub async fn wait(&self) {
        while !self.pause().remaining().is_zero() {
            sleep_until(self.pause().until).await;
        }
    }
}

/// In seconds, or as a date by the venue's clock.
fn stated(response: &Response) -> Option<Duration> {
    let header = |name: HeaderName| Some(response.headers().get(name)?.to_str().ok()?.trim());
    let date = |name| Some(DateTime::parse_from_rfc2822(header(name)?).ok()?.to_utc());
    let length = match header(RETRY_AFTER)?.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds.clamp(0.0, LONGEST.as_secs_f64())).ok(),
        Err(_) => (date(RETRY_AFTER)? - date(DATE).unwrap_or_else(Utc::now)).to_std().ok(),
    };
    length.filter(|length| !length.is_zero())
}
