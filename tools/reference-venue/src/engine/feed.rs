//! A member's records in the order in which they were made, ready to be sent.

use serde_json::value::RawValue;

const PAGE_RECORDS: usize = 2_000;

/// Records of the feed as JSON, which need not be readable once an intervention has added to them.
pub type Page = protocol::venue::Reports<Box<RawValue>>;

#[derive(Default)]
pub struct Feed {
    /// The position just before the oldest record kept.
    start: u64,
    records: Vec<Box<RawValue>>,
}

impl Feed {
    pub fn start(&self) -> u64 {
        self.start
    }

    pub fn end(&self) -> u64 {
        self.start + self.records.len() as u64
    }

    pub fn push(&mut self, record: Box<RawValue>) {
        self.records.push(record);
    }

    pub fn trim(&mut self) {
        *self = Self { start: self.end(), records: Vec::new() };
    }

    /// `None` if the position is out of range.
    pub fn page(&self, after: u64) -> Option<&[Box<RawValue>]> {
        let rest = self.records.get(usize::try_from(after.checked_sub(self.start)?).ok()?..)?;
        Some(&rest[..rest.len().min(PAGE_RECORDS)])
    }
}
