//! The messages that are kept of a request: the first few and the latest. They serve an operator, and are no archive.

use domain::Timestamp;
use std::fmt::{Display, Write};

const FIRST_MESSAGES: usize = 4;
const MESSAGES_KEPT: usize = 20;
const MESSAGE_BYTES: usize = 2_000;
const INBOUND: char = '<';
const OUTBOUND: char = '>';

/// A line for each message: its time in microseconds, its direction and its text, which has no control characters.
/// Each report adds to it and few are read, so it is kept as it is stored.
#[derive(Clone, Debug, Default)]
pub struct MessageLog(pub String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoggedMessage<'a> {
    pub at: Timestamp,
    pub is_inbound: bool,
    pub text: &'a str,
}

impl MessageLog {
    /// Oldest first.
    pub fn messages(&self) -> impl Iterator<Item = LoggedMessage<'_>> {
        self.0.lines().filter_map(|line| {
            let (micros, text) = line.split_once([INBOUND, OUTBOUND])?;
            let at = Timestamp::from_timestamp_micros(micros.parse().ok()?)?;
            Some(LoggedMessage { at, is_inbound: line[micros.len()..].starts_with(INBOUND), text })
        })
    }

    pub(crate) fn push(&mut self, at: Timestamp, is_inbound: bool, text: impl Display) {
        let Self(log) = self;
        if log.lines().count() >= MESSAGES_KEPT {
            let end_of = |lines| log.split_inclusive('\n').take(lines).map(str::len).sum::<usize>();
            log.drain(end_of(FIRST_MESSAGES)..end_of(FIRST_MESSAGES + 1));
        }
        let (start, direction) = (log.len(), if is_inbound { INBOUND } else { OUTBOUND });
        // Room for a usual message, so that it grows once.
        log.reserve(320);
        write!(log, "{}{direction}{text}", at.timestamp_micros()).expect("a String takes any write");
        log.truncate(log.floor_char_boundary(start + MESSAGE_BYTES));
        log.push('\n');
    }
}
