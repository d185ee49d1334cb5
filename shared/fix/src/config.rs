use std::fmt;
use std::time::Duration;

use crate::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Initiator,
    /// Checks the peer's comp ids, and no credentials.
    Acceptor,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Config {
    pub role: Role,
    pub version: Version,
    pub sender_comp_id: String,
    pub target_comp_id: String,
    /// Rounded up to whole seconds. Zero turns heartbeats off. An acceptor uses the initiator's interval.
    pub heartbeat: Duration,
    /// Restarts both numbers at 1 on this connection, which gives up any message that is still unread.
    ///
    /// An initiator accepts no reset that it did not ask for: see [`crate::Closed::ResetRefused`].
    pub reset_on_logon: bool,
    /// Added to our Logon, such as Username and Password.
    pub logon_fields: Vec<(u32, String)>,
    /// Added to the header of every message that lacks them, such as SenderSubID.
    pub header_fields: Vec<(u32, String)>,
    /// How far an inbound SendingTime may be from our clock, in either direction.
    pub max_clock_skew: Duration,
}

impl Config {
    pub fn new(role: Role, version: Version, sender: impl Into<String>, target: impl Into<String>) -> Self {
        Self {
            role,
            version,
            sender_comp_id: sender.into(),
            target_comp_id: target.into(),
            heartbeat: Duration::from_secs(30),
            reset_on_logon: false,
            logon_fields: Vec::new(),
            header_fields: Vec::new(),
            max_clock_skew: Duration::from_secs(120),
        }
    }
}

/// Leaves out the extra fields, which may hold credentials.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Config")
            .field("role", &self.role)
            .field("version", &self.version)
            .field("sender_comp_id", &self.sender_comp_id)
            .field("target_comp_id", &self.target_comp_id)
            .field("heartbeat", &self.heartbeat)
            .field("reset_on_logon", &self.reset_on_logon)
            .field("max_clock_skew", &self.max_clock_skew)
            .finish_non_exhaustive()
    }
}
