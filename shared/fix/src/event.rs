//! What a session tells its driver.

use std::fmt;

use crate::Message;

#[derive(Clone, PartialEq, Eq)]
pub enum Event {
    /// Earlier messages may still be missing: see [`crate::Session::has_gap`].
    LoggedOn,
    /// An application message or a session-level Reject. Each comes once, in the order of its number.
    Message(Message),
    /// Takes the place of a `Message` that we rejected. `text` is as from [`Message::to_text`], less any field
    /// that has no valid tag. `why` quotes no value.
    Unreadable { text: String, why: String },
    /// The TestReqID of a Heartbeat, once every earlier number is accounted for. The session's own is `TEST`.
    TestRequestAnswered(String),
    /// We told the peer to skip these numbers of ours, both included.
    GapFillSent { begin: u64, end: u64 },
    /// The peer told us to skip these numbers, both included, and none of them has been delivered.
    InboundSkipped { begin: u64, end: u64 },
    /// Both numbers have restarted at 1.
    Reset,
    /// The last event. Write the remaining output, and drop the connection.
    Closed(Closed),
}

/// Leaves out the text of an unreadable message, which must not reach a log.
impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::LoggedOn => f.write_str("LoggedOn"),
            Self::Message(message) => message.fmt(f),
            Self::Unreadable { why, .. } => write!(f, "Unreadable({why})"),
            Self::TestRequestAnswered(id) => write!(f, "TestRequestAnswered({id:?})"),
            Self::GapFillSent { begin, end } => write!(f, "GapFillSent({begin}..={end})"),
            Self::InboundSkipped { begin, end } => write!(f, "InboundSkipped({begin}..={end})"),
            Self::Reset => f.write_str("Reset"),
            Self::Closed(closed) => write!(f, "Closed({closed:?})"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Closed {
    #[error("the peer's sequence number is too low: expected {expected}, received {received}")]
    InboundTooLow { expected: u64, received: u64 },
    #[error("our sequence number is too low{}", .expected.map(|n| format!(": the peer expects {n}")).unwrap_or_default())]
    OutboundTooLow { expected: Option<u64> },
    /// The acceptor restarted the numbers unasked. It may have lost its history, and following it would give up
    /// unread messages in silence. Our numbers stand until someone asks for a reset.
    #[error("the peer reset the sequence numbers, which we did not ask for")]
    ResetRefused,
    /// The peer sent or answered a Logout, or refused our Logon. `text` is its reason, fit for a log.
    #[error("logged out{}{text}", if .text.is_empty() { "" } else { ": " })]
    LoggedOut { text: String },
    #[error("no Logon arrived in time")]
    LogonTimeout,
    #[error("our Logout was not answered in time")]
    LogoutTimeout,
    #[error("the peer fell silent, and did not answer a TestRequest")]
    HeartbeatTimeout,
    #[error("the peer neither resent nor skipped message {expected}")]
    ResendTimeout { expected: u64 },
    #[error(transparent)]
    Fault(Fault),
}

/// A breach of the protocol that ends the connection. The message at fault is not counted, so it is asked for
/// again after the next logon.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("the peer sent a frame that is too large")]
    FrameTooLarge,
    #[error("the peer began a frame and did not finish it in time")]
    FrameIncomplete,
    #[error("the peer sent bytes that are not FIX")]
    Garbled,
    #[error("the peer uses another version of FIX")]
    BeginString,
    #[error("the peer's SenderCompID or TargetCompID is not the configured one")]
    CompId,
    #[error("the peer's SendingTime is too far from our clock")]
    SendingTime,
    #[error("the peer's OrigSendingTime is later than its SendingTime")]
    OrigSendingTime,
    #[error("the peer sent a message without a valid MsgSeqNum")]
    MsgSeqNum,
    #[error("the peer's first message is not a Logon")]
    NotLogon,
    #[error("the peer's Logon is not valid")]
    InvalidLogon,
    #[error("the peer sent a second Logon")]
    SecondLogon,
}
