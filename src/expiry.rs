//! When a key or a token ends by itself.

use chrono::{TimeDelta, Utc};
use domain::Timestamp;

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Expiry {
    /// It stops working at this RFC 3339 time, or when this date begins in UTC [default: never]
    #[arg(long, value_name = "TIME", value_parser = domain::time_or_date)]
    expires_at: Option<Timestamp>,
    /// It stops working after this long, such as 12h or 90d
    #[arg(long, value_name = "DURATION", value_parser = from_now)]
    expires_in: Option<Timestamp>,
}

impl Expiry {
    pub fn time(&self) -> Option<Timestamp> {
        self.expires_at.or(self.expires_in)
    }
}

fn from_now(text: &str) -> Result<Timestamp, &'static str> {
    let length = humantime::parse_duration(&text.to_ascii_lowercase()).ok();
    let time = length.and_then(|length| Utc::now().checked_add_signed(TimeDelta::from_std(length).ok()?));
    time.ok_or("must be a duration with its unit, such as 12h or 90d")
}
