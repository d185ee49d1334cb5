//! What clients read.

mod accounts;
mod events;
mod intents;

pub use events::{EventCursor, EventPage, EventRow};
pub use intents::ListFilter;
