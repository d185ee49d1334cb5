//! FIX sessions.

use domain::Timestamp;
use serde::{Deserialize, Serialize};
use std::fmt;
use utoipa::ToSchema;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Sessions {
    pub sessions: Vec<Session>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Session {
    pub venue: String,
    /// The version and the two comp ids.
    pub session_id: String,
    pub state: SessionState,
    /// Why it is not logged on.
    pub detail: Option<String>,
    /// The MsgSeqNum that the ledger expects next.
    pub next_inbound: u64,
    /// The MsgSeqNum that the ledger sends next.
    pub next_outbound: u64,
    /// The next logon will reset the numbers of both sides.
    pub reset_wanted: bool,
    #[schema(value_type = String, format = DateTime)]
    pub checked_at: Timestamp,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SessionState {
    /// Every gap is closed, and orders can flow.
    LoggedOn,
    LoggingOn,
    Down,
    OutsideHours,
    /// The two sides disagree about the numbers. The ledger does not connect until an operator has set them.
    Stopped,
}

/// Give one or both numbers, or `reset`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SessionChange {
    /// A lower one has the venue resend its reports. A higher one skips reports for good.
    pub next_inbound: Option<u64>,
    pub next_outbound: Option<u64>,
    /// Have the next logon reset the numbers of both sides. Reports that the ledger has not read are lost.
    pub reset: bool,
    pub reason: String,
}

impl fmt::Display for SessionChange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts = [
            self.next_inbound.map(|number| format!("next inbound {number}")),
            self.next_outbound.map(|number| format!("next outbound {number}")),
            self.reset.then(|| "reset".into()),
        ];
        f.write_str(&Vec::from_iter(parts.into_iter().flatten()).join(", "))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FixMessage {
    /// When the ledger sent or read it.
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    pub is_inbound: bool,
    /// Its fields, with `|` between them. One that the ledger sent has only its number for a header.
    pub text: String,
}
