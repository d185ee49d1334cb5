//! Why a message in a sound frame is rejected, as far as that can be told without a data dictionary.

use std::fmt;

use crate::{Message, Version, msg_type, parse_timestamp, tag};

/// Tags from here on are user-defined. A peer may have its own in the header.
const FIRST_USER_TAG: u32 = 5000;

/// The values of SessionRejectReason.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reason {
    InvalidTag = 0,
    MissingTag = 1,
    EmptyValue = 4,
    OutOfRange = 5,
    IncorrectFormat = 6,
    CompId = 9,
    SendingTime = 10,
    InvalidMsgType = 11,
    RepeatedTag = 13,
    OutOfOrder = 14,
}

impl Reason {
    /// The code's name in the standard.
    pub fn text(self) -> &'static str {
        match self {
            Self::InvalidTag => "Invalid tag number",
            Self::MissingTag => "Required tag missing",
            Self::EmptyValue => "Tag specified without a value",
            Self::OutOfRange => "Value is incorrect (out of range) for this tag",
            Self::IncorrectFormat => "Incorrect data format for value",
            Self::CompId => "CompID problem",
            Self::SendingTime => "SendingTime accuracy problem",
            Self::InvalidMsgType => "Invalid MsgType",
            Self::RepeatedTag => "Tag appears more than once",
            Self::OutOfOrder => "Tag specified out of required order",
        }
    }

    /// FIX 4.2 has no code above 11.
    pub fn code(self, version: Version) -> Option<u8> {
        Some(self as u8).filter(|&code| version != Version::Fix42 || code <= 11)
    }
}

#[derive(Clone, Copy)]
pub struct Flaw {
    pub reason: Reason,
    pub tag: Option<u32>,
}

impl Flaw {
    pub fn of(reason: Reason) -> Self {
        Self { reason, tag: None }
    }

    pub fn at(tag: u32, reason: Reason) -> Self {
        Self { reason, tag: Some(tag) }
    }
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.reason.text())?;
        self.tag.map_or(Ok(()), |tag| write!(f, " ({tag})"))
    }
}

pub fn check(message: &Message) -> Result<(), Flaw> {
    check_layout(message)?;
    let msg_type = message.msg_type();
    if msg_type.is_empty() || !msg_type.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Flaw::of(Reason::InvalidMsgType));
    }
    required(message, tag::SENDING_TIME, message.get(tag::SENDING_TIME).and_then(parse_timestamp))?;
    let number = |tag| required(message, tag, message.number(tag));
    match msg_type {
        msg_type::LOGON => number(tag::HEART_BT_INT).map(drop),
        msg_type::SEQUENCE_RESET => number(tag::NEW_SEQ_NO).map(drop),
        msg_type::TEST_REQUEST => {
            required(message, tag::TEST_REQ_ID, message.get(tag::TEST_REQ_ID)).map(drop)
        }
        msg_type::RESEND_REQUEST => match (number(tag::BEGIN_SEQ_NO)?, number(tag::END_SEQ_NO)?) {
            (0, _) => Err(Flaw::at(tag::BEGIN_SEQ_NO, Reason::OutOfRange)),
            (begin, end) if end != 0 && end < begin => Err(Flaw::at(tag::END_SEQ_NO, Reason::OutOfRange)),
            _ => Ok(()),
        },
        _ => Ok(()),
    }
}

/// Tells a field that is absent from one that could not be parsed.
pub fn required<T>(message: &Message, tag: u32, parsed: Option<T>) -> Result<T, Flaw> {
    parsed.ok_or_else(|| match message.get_bytes(tag) {
        Some(_) => Flaw::at(tag, Reason::IncorrectFormat),
        None => Flaw::at(tag, Reason::MissingTag),
    })
}

/// Only the mandatory fields are held to their place and count. Any other may belong to a repeating group.
fn check_layout(message: &Message) -> Result<(), Flaw> {
    let mut seen = [false; tag::IN_EVERY_MESSAGE.len()];
    let mut is_in_body = false;
    for (tag, value) in message.fields() {
        if value.is_empty() {
            return Err(Flaw::at(tag, Reason::EmptyValue));
        }
        match tag::IN_EVERY_MESSAGE.iter().position(|&mandatory| mandatory == tag) {
            Some(index) if seen[index] => return Err(Flaw::at(tag, Reason::RepeatedTag)),
            Some(_) if is_in_body && tag != tag::CHECK_SUM => return Err(Flaw::at(tag, Reason::OutOfOrder)),
            Some(index) => seen[index] = true,
            None => is_in_body |= tag < FIRST_USER_TAG && !tag::is_header(tag),
        }
    }
    match seen.iter().position(|&is_seen| !is_seen) {
        Some(index) => Err(Flaw::at(tag::IN_EVERY_MESSAGE[index], Reason::MissingTag)),
        None => Ok(()),
    }
}
