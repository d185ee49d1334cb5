//! The messages that wait behind a gap in the inbound numbers.

use std::collections::BTreeMap;

use crate::Message;
use crate::flaw::Flaw;

/// The memory that messages behind a gap may take. Any more are dropped, and asked for again.
pub const MAX_BACKLOG_BYTES: usize = 16 << 20;

/// An inbound message that has yet to be counted.
pub enum Arrival {
    Valid(Message),
    Flawed(Message, Flaw),
    /// A Logon or a ResendRequest, which was acted on as it arrived.
    Handled,
}

impl Arrival {
    fn bytes(&self) -> usize {
        // The nodes of a B-tree may be half empty.
        let entry = 2 * size_of::<(u64, Self)>();
        match self {
            Self::Valid(message) | Self::Flawed(message, _) => entry + message.heap_bytes(),
            Self::Handled => entry,
        }
    }
}

#[derive(Default)]
pub struct Backlog {
    held: BTreeMap<u64, Arrival>,
    bytes: usize,
    highest: u64,
}

impl Backlog {
    /// Of two arrivals with one number the first stays, since the second may be only a gap fill for it.
    pub fn hold(&mut self, number: u64, arrival: Arrival) {
        self.highest = self.highest.max(number);
        if self.bytes + arrival.bytes() <= MAX_BACKLOG_BYTES && !self.held.contains_key(&number) {
            self.bytes += arrival.bytes();
            self.held.insert(number, arrival);
        }
    }

    pub fn take(&mut self, number: u64) -> Option<Arrival> {
        self.held.remove(&number).inspect(|arrival| self.bytes -= arrival.bytes())
    }

    pub fn lowest_held(&self) -> Option<u64> {
        self.held.keys().next().copied()
    }

    /// The highest number that came early, whether it was held or dropped.
    pub fn highest_seen(&self) -> u64 {
        self.highest
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }
}
