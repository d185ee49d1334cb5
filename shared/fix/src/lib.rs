//! The session layer of FIX 4.2, 4.4 and 5.0 SP2, in either role. It has no I/O, clock, log or data dictionary.
//!
//! A [`Session`] keeps no message that it has sent, so it cannot send one twice: every ResendRequest is answered
//! with a gap fill.
//!
//! Its driver repeats three steps:
//!
//! 1. Call `receive`, `tick` or `send`.
//! 2. Commit the effects of `take_events` together with `numbers`.
//! 3. Write `take_output` to the socket.
//!
//! A crash between any two steps then loses no inbound message, and reuses no outbound number.

mod backlog;
mod config;
mod event;
mod flaw;
mod frame;
mod message;
mod msg_type;
mod session;
pub mod tag;
mod time;
mod timers;
mod version;

pub use backlog::MAX_BACKLOG_BYTES;
pub use config::{Config, Role};
pub use event::{Closed, Event, Fault};
pub use frame::MAX_BODY_BYTES;
pub use message::{Message, ParseError};
pub use session::{Numbers, Session};
pub use time::{parse_timestamp, timestamp};
pub use version::{UnknownVersion, Version};
