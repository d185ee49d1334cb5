//! Where a frame begins and ends: BeginString, BodyLength and CheckSum.

use std::io::Write;

use memchr::{memchr, memmem};

use crate::Fault;
use crate::message::parse_number;

/// The largest BodyLength, and the most bytes that may be discarded between two sound frames.
pub const MAX_BODY_BYTES: usize = 1 << 20;

pub const SOH: u8 = 1;
const OPENING: &[u8] = b"8=FIX";
const TRAILER_OPENING: &[u8] = b"\x0110=";
const TRAILER_BYTES: usize = b"10=000\x01".len();
/// Room for BeginString and a padded BodyLength.
const MAX_PREFIX_BYTES: usize = 48;

pub fn write(output: &mut Vec<u8>, begin_string: &str, body: &[u8]) {
    let start = output.len();
    write!(output, "8={begin_string}\x019={}\x01", body.len()).expect("a Vec takes any write");
    output.extend_from_slice(body);
    let sum = checksum(&output[start..]);
    write!(output, "10={sum:03}\x01").expect("a Vec takes any write");
}

pub fn write_tag(output: &mut Vec<u8>, tag: u32) {
    output.extend_from_slice(itoa::Buffer::new().format(tag).as_bytes());
    output.push(b'=');
}

pub fn is_one_frame(bytes: &[u8]) -> bool {
    scan(bytes) == Scan::Frame(bytes.len())
}

fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte))
}

/// What some bytes begin with.
#[derive(PartialEq)]
enum Scan {
    /// A sound frame of this length.
    Frame(usize),
    Incomplete,
    TooLarge,
    NoFrame,
    /// A frame that fails its checks. The search for its trailer starts at this offset.
    Garbled(usize),
}

fn scan(bytes: &[u8]) -> Scan {
    if !bytes.starts_with(OPENING) {
        return if OPENING.starts_with(bytes) { Scan::Incomplete } else { Scan::NoFrame };
    }
    let prefix = &bytes[..bytes.len().min(MAX_PREFIX_BYTES)];
    let field_after = |start: usize| memchr(SOH, &prefix[start..]).map(|length| start + length + 1);
    let Some((second, body)) = field_after(0).and_then(|second| Some((second, field_after(second)?))) else {
        return if prefix.len() < MAX_PREFIX_BYTES { Scan::Incomplete } else { Scan::NoFrame };
    };
    let end = match prefix[second..body - 1].strip_prefix(b"9=").and_then(parse_number) {
        None => return Scan::NoFrame,
        Some(length) if length > MAX_BODY_BYTES as u64 => return Scan::TooLarge,
        Some(length) => body + length as usize,
    };
    // With the SOH that ends the body.
    let Some(trailer) = bytes.get(end - 1..end + TRAILER_BYTES) else { return Scan::Incomplete };
    let sum = trailer.strip_prefix(TRAILER_OPENING).and_then(|rest| rest.strip_suffix(&[SOH]));
    if sum.and_then(parse_number) == Some(checksum(&bytes[..end]).into()) && bytes[body..].starts_with(b"35=")
    {
        Scan::Frame(end + TRAILER_BYTES)
    } else {
        Scan::Garbled(end - 1)
    }
}

/// Cuts a stream into frames, and discards what is garbled.
///
/// It never looks for a frame inside a garbled one. So the work is linear, and a message that is quoted in a data
/// field is not taken for a real one.
#[derive(Default)]
pub struct Framer {
    buffer: Vec<u8>,
    /// The bytes before this offset are done with.
    start: usize,
    is_seeking_trailer: bool,
    /// Since the last sound frame.
    discarded: usize,
}

impl Framer {
    pub fn extend(&mut self, bytes: &[u8]) {
        self.buffer.drain(..self.start);
        self.start = 0;
        self.buffer.extend_from_slice(bytes);
    }

    pub fn buffered_bytes(&self) -> usize {
        self.buffer.len() - self.start
    }

    /// Fails once more than `max_discarded` bytes in a row belong to no sound frame.
    pub fn next_frame(&mut self, max_discarded: usize) -> Result<Option<&[u8]>, Fault> {
        loop {
            if self.discarded > max_discarded {
                return Err(Fault::Garbled);
            }
            let rest = &self.buffer[self.start..];
            let skipped = if self.is_seeking_trailer {
                let offset = offset_of(TRAILER_OPENING, rest);
                self.is_seeking_trailer = !rest[offset..].starts_with(TRAILER_OPENING);
                if self.is_seeking_trailer && offset == 0 {
                    return Ok(None);
                }
                offset
            } else {
                match scan(rest) {
                    Scan::Frame(length) => {
                        self.start += length;
                        self.discarded = 0;
                        return Ok(Some(&self.buffer[self.start - length..self.start]));
                    }
                    Scan::Incomplete => return Ok(None),
                    Scan::TooLarge => return Err(Fault::FrameTooLarge),
                    Scan::NoFrame => 1 + offset_of(OPENING, &rest[1..]),
                    Scan::Garbled(offset) => {
                        self.is_seeking_trailer = true;
                        offset
                    }
                }
            };
            self.start += skipped;
            self.discarded += skipped;
        }
    }
}

/// Where `needle` begins, or else the first place where it might once more bytes have arrived.
fn offset_of(needle: &[u8], bytes: &[u8]) -> usize {
    memmem::find(bytes, needle).unwrap_or(bytes.len().saturating_sub(needle.len() - 1))
}
