//! The hours in which a venue takes a logon.

use chrono::{Datelike, Days, NaiveDate, NaiveTime, TimeDelta, TimeZone, Weekday};
use chrono_tz::Tz;
use domain::Timestamp;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::str::FromStr;

/// A period lasts from `start` to the next `end`, which is a whole day or week if the two are equal.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub start: WeekTime,
    pub end: WeekTime,
    /// The days on which a daily period starts. Empty for every day.
    pub days: Vec<Weekday>,
    pub time_zone: Tz,
}

/// A time on every day, or on one day of the week.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WeekTime {
    pub day: Option<Weekday>,
    pub time: NaiveTime,
}

impl FromStr for WeekTime {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (day, time) = match text.split_once(' ') {
                Some((day, time)) => (Some(day.parse().ok()?), time),
                None => (None, text),
            };
            Some(Self { day, time: time.trim().parse().ok()? })
        };
        read().ok_or("must be a time such as \"17:00\", or a day and a time such as \"Sun 17:00\"")
    }
}

impl std::fmt::Display for WeekTime {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.day.iter().try_for_each(|day| write!(f, "{day} "))?;
        self.time.fmt(f)
    }
}

impl Schedule {
    /// The period that `now` lies in, if any.
    pub fn period(&self, now: Timestamp) -> Option<Range<Timestamp>> {
        let today = now.with_timezone(&self.time_zone).date_naive();
        let earlier_days = (0..=7).map(|back| today - Days::new(back));
        let first_days =
            earlier_days.filter(|day| self.days.is_empty() || self.days.contains(&day.weekday()));
        let (first_day, start) = first_days
            .filter_map(|day| Some((day, self.on(day, self.start)?)))
            .find(|(_, start)| *start <= now)?;
        let end = first_day
            .iter_days()
            .take(8)
            .filter_map(|day| self.on(day, self.end))
            .find(|end| *end > start)?;
        (now < end).then_some(start..end)
    }

    fn on(&self, date: NaiveDate, WeekTime { day, time }: WeekTime) -> Option<Timestamp> {
        let local = day.is_none_or(|day| day == date.weekday()).then(|| date.and_time(time))?;
        let instant = |local| self.time_zone.from_local_datetime(&local).earliest();
        // The change to summer time skips an hour.
        Some(instant(local).or_else(|| instant(local + TimeDelta::hours(1)))?.to_utc())
    }
}
