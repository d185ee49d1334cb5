//! The UTCTimestamp type: `YYYYMMDD-HH:MM:SS`, with an optional fraction.

use std::fmt;

use chrono::{DateTime, Datelike, NaiveDate, TimeDelta, Timelike, Utc};

use crate::message::parse_number;

/// Writes milliseconds, the only fraction that all three versions allow.
pub fn timestamp(at: DateTime<Utc>) -> impl fmt::Display {
    let digits = digits(at);
    fmt::from_fn(move |f| f.write_str(str::from_utf8(&digits).expect("digits are UTF-8")))
}

pub(crate) fn digits(at: DateTime<Utc>) -> [u8; 21] {
    let (at, mut text) = (at.naive_utc(), *b"YYYYMMDD-HH:MM:SS.sss");
    let parts = [
        (0..4, at.year().clamp(0, 9999) as u32),
        (4..6, at.month()),
        (6..8, at.day()),
        (9..11, at.hour()),
        (12..14, at.minute()),
        (15..17, at.second()),
        // In a leap second, chrono counts past 999.
        (18..21, (at.nanosecond() / 1_000_000).min(999)),
    ];
    for (places, mut number) in parts {
        for digit in text[places].iter_mut().rev() {
            (*digit, number) = (b'0' + (number % 10) as u8, number / 10);
        }
    }
    text
}

/// Reads up to twelve decimals and keeps nine. A leap second reads as the second that follows it.
pub fn parse_timestamp(text: &str) -> Option<DateTime<Utc>> {
    let (whole, fraction) = text.as_bytes().split_at_checked(17)?;
    if [whole[8], whole[11], whole[14]] != *b"-::" {
        return None;
    }
    let nanos = match fraction {
        [] => 0,
        [b'.', digits @ ..] if digits.len() <= 12 => {
            parse_number(digits)? * 10u64.pow(12 - digits.len() as u32) / 1000
        }
        _ => return None,
    };
    let part = |start: usize, end: usize| parse_number(&whole[start..end]).map(|number| number as u32);
    let date = NaiveDate::from_ymd_opt(part(0, 4)? as i32, part(4, 6)?, part(6, 8)?)?;
    let minute = date.and_hms_opt(part(9, 11)?, part(12, 14)?, 0)?;
    let second = part(15, 17).filter(|&second| second <= 60)?;
    Some(minute.and_utc() + TimeDelta::new(second.into(), nanos as u32)?)
}
