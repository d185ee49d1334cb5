//! The ways in which a session ends with a Logout.

use super::{Session, State};
use crate::message::{REDACTED, printable};
use crate::{Closed, Fault, Message, msg_type, tag};

const MAX_TEXT_CHARS: usize = 300;

impl Session {
    /// Any number will do. A gap that is left open is found again at the next logon.
    pub(super) fn on_logout(&mut self, logout: &Message, number: u64) {
        if number == self.numbers.next_inbound && logout.msg_type() == msg_type::LOGOUT {
            self.numbers.next_inbound += 1;
        }
        if self.state == State::LoggedOn {
            self.queue_logout("");
        }
        let text = String::from_utf8_lossy(logout.get_bytes(tag::TEXT).unwrap_or_default());
        let words = text.to_ascii_lowercase();
        if says_too_low(logout, &words) {
            let expected = expected_in(&words).or(logout.number(tag::NEXT_EXPECTED_MSG_SEQ_NUM));
            self.close(Closed::OutboundTooLow { expected });
        } else {
            self.close(Closed::LoggedOut { text: self.fit_for_log(&text) });
        }
    }

    /// A peer may quote our Logon in its refusal.
    fn fit_for_log(&self, text: &str) -> String {
        let mut text = text.split("8=FIX").next().unwrap_or_default().to_owned();
        for (tag, value) in &self.config.logon_fields {
            if tag::is_secret(*tag) && !value.is_empty() {
                text = text.replace(value, REDACTED);
            }
        }
        text.trim().chars().take(MAX_TEXT_CHARS).map(printable).collect()
    }

    /// A peer that has not logged on is told nothing, and uses up none of our numbers.
    pub(super) fn fail(&mut self, fault: Fault) {
        if self.state == State::AwaitingLogon {
            self.close(Closed::Fault(fault));
        } else {
            self.logout_and_close(Closed::Fault(fault));
        }
    }

    /// Waits for no answer, since nothing more from this peer could be used.
    pub(super) fn logout_and_close(&mut self, closed: Closed) {
        if self.state != State::AwaitingLogout {
            self.queue_logout(&text_for_peer(&closed));
        }
        self.close(closed);
    }

    pub(super) fn queue_logout(&mut self, text: &str) {
        let mut logout = Message::new(msg_type::LOGOUT);
        if !text.is_empty() {
            logout.push(tag::TEXT, text);
        }
        self.queue(&logout);
    }
}

fn text_for_peer(closed: &Closed) -> String {
    match closed {
        // Engines look for this wording, as we do.
        Closed::InboundTooLow { expected, received } => {
            format!("MsgSeqNum too low, expecting {expected} but received {received}")
        }
        Closed::OutboundTooLow { .. } => "Asked for a message that was never sent".into(),
        Closed::ResetRefused => "ResetSeqNumFlag was not requested".into(),
        Closed::ResendTimeout { expected } => format!("Message {expected} was not resent"),
        Closed::Fault(Fault::BeginString) => "Incorrect BeginString".into(),
        Closed::Fault(Fault::FrameTooLarge) => "Message too large".into(),
        Closed::Fault(Fault::FrameIncomplete) => "Message incomplete".into(),
        Closed::Fault(Fault::Garbled) => "Too much garbled input".into(),
        Closed::Fault(Fault::MsgSeqNum) => "MsgSeqNum missing or invalid".into(),
        Closed::Fault(Fault::InvalidLogon | Fault::SecondLogon) => "Unexpected Logon".into(),
        // A Reject has given the reason, or no Logout is sent.
        Closed::Fault(Fault::CompId | Fault::SendingTime | Fault::OrigSendingTime | Fault::NotLogon)
        | Closed::LoggedOut { .. }
        | Closed::LogonTimeout
        | Closed::LogoutTimeout
        | Closed::HeartbeatTimeout => String::new(),
    }
}

/// Only FIXT has a code for it, SessionStatus 9, and few engines send that.
fn says_too_low(logout: &Message, words: &str) -> bool {
    let is_low = ["too low", "too small", "lower than", "less than"].iter().any(|low| words.contains(low));
    (is_low && words.contains("seq")) || logout.number(tag::SESSION_STATUS) == Some(9)
}

/// The number that directly follows "expecting" or "expected".
fn expected_in(words: &str) -> Option<u64> {
    let words =
        words.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut pairs = words.clone().zip(words.skip(1));
    pairs.find_map(|(word, next)| if word.starts_with("expect") { next.parse().ok() } else { None })
}
