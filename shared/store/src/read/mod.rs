//! What clients read.

mod accounts;
mod entries;
mod events;
mod history;
mod intents;
mod span;

pub(crate) use accounts::{read_balances, read_positions};
pub use entries::{EntryFilter, Export, StoredEntry, View};
pub(crate) use events::changes_in;
pub use events::{EventCursor, EventPage, EventRow};
pub use history::HistoryCursor;
pub use intents::ListFilter;
pub(crate) use intents::read_intents;
use intents::sort_key;
pub use span::{Period, SortKey, Span};
