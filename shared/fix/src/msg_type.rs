//! The values of MsgType that belong to the session layer.

pub const HEARTBEAT: &str = "0";
pub const TEST_REQUEST: &str = "1";
pub const RESEND_REQUEST: &str = "2";
pub const REJECT: &str = "3";
pub const SEQUENCE_RESET: &str = "4";
pub const LOGOUT: &str = "5";
pub const LOGON: &str = "A";

/// A Reject counts, since it may answer one of the application's messages.
pub fn is_for_application(msg_type: &str) -> bool {
    !matches!(msg_type, HEARTBEAT | TEST_REQUEST | RESEND_REQUEST | SEQUENCE_RESET | LOGOUT | LOGON)
}
