//! What clients read.

mod accounts;
mod events;
mod intents;

pub(crate) use accounts::read_balances;
pub(crate) use events::changes_in;
pub use events::{EventCursor, EventPage, EventRow};
pub use intents::ListFilter;
pub(crate) use intents::read_intents;
