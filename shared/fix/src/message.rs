use std::fmt::{self, Display};
use std::io::Write as _;

use memchr::memchr;

use crate::flaw::{Flaw, Reason};
use crate::frame::{self, SOH};
use crate::tag;

/// Fields in order, with repeats kept. One that was received includes its header and trailer.
#[derive(Clone)]
pub struct Message {
    /// Holds every value, so that a field needs no allocation.
    bytes: Vec<u8>,
    fields: Vec<Field>,
}

#[derive(Clone, Copy)]
struct Field {
    tag: u32,
    start: u32,
    end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    #[error("not one whole FIX frame with a correct length and checksum")]
    Frame,
    #[error("a field has no valid tag, or a data field has the wrong length")]
    Field,
}

impl Message {
    pub fn new(msg_type: &str) -> Self {
        Self { bytes: Vec::with_capacity(192), fields: Vec::with_capacity(16) }.with(tag::MSG_TYPE, msg_type)
    }

    #[must_use]
    pub fn with(mut self, tag: u32, value: impl Display) -> Self {
        self.push(tag, value);
        self
    }

    /// Each SOH in the value becomes `?`, so no value can add a field. A data field, such as RawData, is given
    /// its length field.
    pub fn push(&mut self, tag: u32, value: impl Display) {
        let start = self.bytes.len();
        write!(self.bytes, "{value}").expect("a Vec takes any write");
        for byte in &mut self.bytes[start..] {
            *byte = if *byte == SOH { b'?' } else { *byte };
        }
        let end = self.bytes.len();
        if let Some(length_tag) = tag::length_tag_of(tag) {
            self.fields.pop_if(|last| last.tag == length_tag);
            self.push(length_tag, end - start);
        }
        self.fields.push(Field { tag, start: start as u32, end: end as u32 });
    }

    pub fn msg_type(&self) -> &str {
        self.get(tag::MSG_TYPE).unwrap_or_default()
    }

    /// The first value of the tag, if it is UTF-8.
    pub fn get(&self, tag: u32) -> Option<&str> {
        str::from_utf8(self.get_bytes(tag)?).ok()
    }

    pub fn fields(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.fields.iter().map(|field| (field.tag, self.value(field)))
    }

    pub fn seq_num(&self) -> Option<u64> {
        self.number(tag::MSG_SEQ_NUM)
    }

    /// The first value of the tag, if it is a whole number below 10^18 with no sign.
    pub fn number(&self, tag: u32) -> Option<u64> {
        parse_number(self.get_bytes(tag)?)
    }

    /// Whether the first value of the tag is `Y`.
    pub fn flag(&self, tag: u32) -> bool {
        self.get_bytes(tag) == Some(b"Y")
    }

    pub fn parse(frame: &[u8]) -> Result<Self, ParseError> {
        if !frame::is_one_frame(frame) {
            return Err(ParseError::Frame);
        }
        match Self::split(frame) {
            (message, None) => Ok(message),
            (_, Some(_)) => Err(ParseError::Field),
        }
    }

    /// `tag=value` joined by `|`, without credentials. Within a value, `|` becomes `¦`, and control characters
    /// and invalid UTF-8 become `�`.
    pub fn to_text(&self) -> String {
        let mut text = Vec::with_capacity(self.bytes.len() + 4 * self.fields.len());
        for (tag, value) in self.fields() {
            frame::write_tag(&mut text, tag);
            if tag::is_secret(tag) {
                text.extend_from_slice(REDACTED.as_bytes());
            } else if value.iter().all(|byte| matches!(byte, b' '..=b'~') && *byte != b'|') {
                text.extend_from_slice(value);
            } else {
                text.extend(String::from_iter(String::from_utf8_lossy(value).chars().map(printable)).bytes());
            }
            text.push(b'|');
        }
        text.pop();
        String::from_utf8(text).expect("each value was made UTF-8")
    }

    /// Splits a sound frame. It reads on past a bad field, so that the message can still be numbered and shown.
    pub(crate) fn split(frame: &[u8]) -> (Self, Option<Flaw>) {
        let mut message = Self { bytes: frame.to_vec(), fields: Vec::with_capacity(frame.len() / 8) };
        let mut flaw = None;
        let mut position = 0;
        while let Some(length) = memchr(SOH, &frame[position..]) {
            let mut end = position + length;
            if let Some((tag, offset)) = parse_tag(&frame[position..end]) {
                let start = position + offset;
                if let Some(length) = message.declared_length(tag) {
                    // The frame's last SOH ends the CheckSum, which no data field may include.
                    match frame[start..frame.len() - 1].get(length) {
                        Some(&SOH) => end = start + length,
                        _ => flaw = flaw.or(Some(Flaw::at(tag, Reason::IncorrectFormat))),
                    }
                }
                message.fields.push(Field { tag, start: start as u32, end: end as u32 });
            } else {
                flaw = flaw.or(Some(Flaw::of(Reason::InvalidTag)));
            }
            position = end + 1;
        }
        (message, flaw)
    }

    /// The length that the last field gives for a data field that follows it.
    fn declared_length(&self, data_tag: u32) -> Option<usize> {
        let length_tag = tag::length_tag_of(data_tag)?;
        let last = self.fields.last().filter(|last| last.tag == length_tag)?;
        parse_number(self.value(last))?.try_into().ok()
    }

    pub(crate) fn get_bytes(&self, tag: u32) -> Option<&[u8]> {
        self.fields.iter().find(|field| field.tag == tag).map(|field| self.value(field))
    }

    pub(crate) fn heap_bytes(&self) -> usize {
        self.bytes.capacity() + self.fields.capacity() * size_of::<Field>()
    }

    fn value(&self, field: &Field) -> &[u8] {
        &self.bytes[field.start as usize..field.end as usize]
    }
}

impl PartialEq for Message {
    fn eq(&self, other: &Self) -> bool {
        self.fields().eq(other.fields())
    }
}

impl Eq for Message {}

/// Shows the tags alone, since a value may be a password.
impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Message")?;
        f.debug_list().entries(self.fields.iter().map(|field| field.tag)).finish()
    }
}

pub(crate) const REDACTED: &str = "***";

pub(crate) fn printable(character: char) -> char {
    match character {
        '|' => '¦',
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    }
}

/// The bound lets a sequence number grow, and still fit a signed 64-bit column.
pub(crate) fn parse_number(digits: &[u8]) -> Option<u64> {
    let number = digits.iter().try_fold(0, |number: u64, digit| {
        (digit.is_ascii_digit() && number < 10u64.pow(17)).then(|| number * 10 + u64::from(digit - b'0'))
    });
    number.filter(|_| !digits.is_empty())
}

/// A field's tag, and the offset of its value.
fn parse_tag(field: &[u8]) -> Option<(u32, usize)> {
    let length = field.iter().position(|&byte| byte == b'=')?;
    let tag = u32::try_from(parse_number(&field[..length])?).ok()?;
    (tag > 0).then_some((tag, length + 1))
}
