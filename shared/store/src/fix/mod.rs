//! The state of the FIX link. Only the connection that owns a session writes to it.

mod feed;
mod requests;
mod session;

pub use session::{FixRequest, FixSession, FixStep};
