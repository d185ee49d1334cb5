//! Order entry over FIX. Pure: no I/O and no clock.
//!
//! The ledger's rules know a venue only by its records, which are cumulative and versioned. A FIX venue has none, so
//! a [`Book`] makes them. It turns each command into a message (`send`), folds each [`Report`] into the order that it
//! is about (`receive`), and asks for an order's status (`status`). The caller loads the book's rows beforehand, and
//! commits its [`Changes`] afterwards.

mod book;
mod dialect;
mod encode;
mod ids;
mod log;
mod order;
mod report;
mod request;
mod schedule;
pub mod tag;
mod totals;

pub use book::{Book, Changes, Context, Execution, StatusReply};
pub use dialect::{AccountTemplate, Dialect, Fees, Reset, Tags};
pub use ids::IdForm;
pub use log::{LoggedMessage, MessageLog};
pub use report::Report;
pub use request::{Owner, Request, Sent};
pub use schedule::{Schedule, WeekTime};
pub use totals::Trade;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
