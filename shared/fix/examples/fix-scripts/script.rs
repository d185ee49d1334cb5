//! The syntax of a script. A line's first letter is its kind, and `2,` after that names a second connection.
//!
//! | Line | Meaning |
//! |---|---|
//! | `iCONNECT`, `iDISCONNECT` | The initiator connects or disconnects. |
//! | `I…` | It sends a message. |
//! | `E…` | It expects a message. |
//! | `eDISCONNECT` | It expects the acceptor to disconnect. |

use chrono::{DateTime, TimeDelta, Utc};
use intent_ledger_fix::{Config, Role, Version};

pub const SOH: char = '\x01';

pub struct Script {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub struct Step {
    pub line: usize,
    pub connection: u32,
    pub action: Action,
}

pub enum Action {
    Connect,
    Disconnect,
    Send(String),
    Expect(String),
    ExpectDisconnect,
    Unknown,
}

impl Script {
    pub fn steps(&self) -> Vec<Step> {
        let text = to_chars(&self.bytes);
        let lines = (1..).zip(text.lines().map(str::trim_ascii));
        lines.filter(|(_, text)| !text.is_empty() && !text.starts_with('#')).map(Step::parse).collect()
    }

    /// The version of the first message that it sends.
    pub fn version(&self) -> Option<Version> {
        self.steps().iter().find_map(|step| match &step.action {
            Action::Send(message) => version_of(message),
            _ => None,
        })
    }

    /// The acceptor that would send the first message that it expects.
    pub fn acceptor(&self) -> Option<Config> {
        self.steps().iter().find_map(|step| match &step.action {
            Action::Expect(message) => {
                let (sender, target) = (value(message, "49")?, value(message, "56")?);
                Some(Config::new(Role::Acceptor, version_of(message)?, sender, target))
            }
            _ => None,
        })
    }
}

impl Step {
    fn parse((line, text): (usize, &str)) -> Self {
        let (kind, rest) = text.split_at_checked(1).unwrap_or_default();
        let numbered = rest.split_once(',').and_then(|(number, rest)| Some((number.parse().ok()?, rest)));
        let (connection, rest) = numbered.unwrap_or((1, rest));
        let action = match (kind, rest) {
            ("i", "CONNECT") => Action::Connect,
            ("i", "DISCONNECT") => Action::Disconnect,
            ("e", "DISCONNECT") => Action::ExpectDisconnect,
            ("I", message) => Action::Send(message.to_owned()),
            ("E", message) => Action::Expect(message.to_owned()),
            _ => Action::Unknown,
        };
        Self { line, connection, action }
    }
}

/// One character for each byte, since scripts are in no particular encoding.
pub fn to_chars(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}

pub fn fields(message: &str) -> impl Iterator<Item = (&str, &str)> {
    message.split_terminator(SOH).map(|field| field.split_once('=').unwrap_or((field, "")))
}

fn value<'a>(message: &'a str, tag: &str) -> Option<&'a str> {
    fields(message).find(|field| field.0 == tag).map(|field| field.1)
}

fn version_of(message: &str) -> Option<Version> {
    Version::ALL.into_iter().find(|version| value(message, "8") == Some(version.begin_string()))
}

/// Replaces `<TIME>`, and `<TIME+N>` and `<TIME-N>`, which are N seconds away.
pub fn with_times(message: &str, now: DateTime<Utc>) -> Result<String, String> {
    let mut parts = message.split("<TIME");
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (offset, rest) = part.split_once('>').ok_or("<TIME is not closed")?;
        let seconds = if offset.is_empty() { Ok(0) } else { offset.parse::<i32>() };
        let seconds = seconds.map_err(|_| "the offset in <TIME> is not a number")?;
        filled += &(now + TimeDelta::seconds(seconds.into())).format("%Y%m%d-%H:%M:%S").to_string();
        filled += rest;
    }
    Ok(filled)
}

/// Adds BodyLength and CheckSum unless the script gives its own, which are often wrong on purpose.
pub fn to_frame(message: &str) -> Vec<u8> {
    let mut frame = message.to_owned();
    if let Some((first, rest)) = message.split_once(SOH).filter(|_| message.starts_with("8=")) {
        let trailer = rest.rfind("\x0110=").map(|offset| offset + 1);
        if value(rest, "9").is_none() {
            let length = rest[..trailer.unwrap_or(rest.len())].chars().count();
            frame = format!("{first}{SOH}9={length}{SOH}{rest}");
        }
        if trailer.is_none() {
            frame += &format!("10={:03}{SOH}", frame.chars().map(u32::from).sum::<u32>() % 256);
        }
    }
    frame.chars().map(|character| character as u8).collect()
}
