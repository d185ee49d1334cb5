//! Times as people write them in a query or on a command line.

use crate::Timestamp;
use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};

/// RFC 3339, or a date, which stands for its start in UTC.
pub fn time_or_date(text: &str) -> Result<Timestamp, &'static str> {
    let text = text.trim();
    // A query turns an offset's `+` into a space, unless it is percent-encoded.
    let with_plus =
        || text.rsplit_once(' ').map(|(time, offset)| format!("{time}+{offset}")).unwrap_or_default();
    let time = DateTime::parse_from_rfc3339(text).or_else(|_| DateTime::parse_from_rfc3339(&with_plus()));
    // With a short year, it could be the day that comes first.
    let date = || text.parse::<NaiveDate>().ok().filter(|_| text.find('-') == Some(4));
    let time =
        time.ok().map(|time| time.to_utc()).or_else(|| Some(date()?.and_time(NaiveTime::MIN).and_utc()));
    time.filter(|time| (1..=9999).contains(&time.year())).ok_or(
        "must be a date such as 2027-01-02, or an RFC 3339 time with a zone, such as 2027-01-02T15:04:05Z",
    )
}
