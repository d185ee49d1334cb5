//! Which part of a listing to read, and in which direction.

use chrono::{DateTime, TimeDelta};
use domain::Timestamp;
use std::{fmt, str::FromStr};

/// The years 1 and 10000, beyond which no time is read or stored.
const EARLIEST: Timestamp = DateTime::from_timestamp_secs(-62_135_596_800).expect("it is in range");
const LATEST: Timestamp = DateTime::from_timestamp_secs(253_402_300_800).expect("it is in range");

/// A row's place in a listing: its time, and a number that orders the rows of one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey {
    pub at: Timestamp,
    pub number: i64,
}

impl SortKey {
    pub const FIRST: Self = Self::start_of(EARLIEST);

    const fn start_of(at: Timestamp) -> Self {
        Self { at, number: i64::MIN }
    }

    fn shifted(self, by: i64) -> Self {
        Self { number: self.number.saturating_add(by), ..self }
    }
}

impl fmt::Display for SortKey {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}_{}", self.at.timestamp_micros(), self.number)
    }
}

impl FromStr for SortKey {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (micros, number) = text.split_once('_').ok_or(())?;
        let at = DateTime::from_timestamp_micros(micros.parse().map_err(drop)?);
        let at = at.filter(|at| (EARLIEST..LATEST).contains(at)).ok_or(())?;
        Ok(Self { at, number: number.parse().map_err(drop)? })
    }
}

/// From one time up to another, which is not included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Period {
    pub const ALL: Self = Self { from: EARLIEST, to: LATEST };

    pub(super) fn widened(self, by: TimeDelta) -> Self {
        Self { from: self.from - by, to: self.to + by }
    }
}

/// The rows between two keys, neither of which is included.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub(crate) after: SortKey,
    pub(crate) before: SortKey,
    pub is_descending: bool,
}

impl Span {
    pub const ALL: Self =
        Self { after: SortKey::FIRST, before: SortKey::start_of(LATEST), is_descending: false };

    pub fn all(is_descending: bool) -> Self {
        Self { is_descending, ..Self::ALL }
    }

    /// What follows this row, in the direction of reading.
    pub fn beyond(self, row: SortKey) -> Self {
        if self.is_descending {
            Self { before: self.before.min(row), ..self }
        } else {
            Self { after: self.after.max(row), ..self }
        }
    }

    /// This row, and what follows it.
    pub fn starting_with(self, row: SortKey) -> Self {
        self.beyond(row.shifted(if self.is_descending { 1 } else { -1 }))
    }

    /// Without the rows that are newer than this one.
    pub(crate) fn through(self, row: SortKey) -> Self {
        Self { before: self.before.min(row.shifted(1)), ..self }
    }

    pub(super) fn within(self, Period { from, to }: Period) -> Self {
        let (after, before) = (SortKey::start_of(from), SortKey::start_of(to));
        Self { after: self.after.max(after), before: self.before.min(before), ..self }
    }

    pub(super) fn is_empty(self) -> bool {
        self.after >= self.before
    }
}
