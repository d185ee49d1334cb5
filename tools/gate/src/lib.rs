//! Evidence about a venue, gathered through its public protocol alone.
//!
//! [`conformance`] talks to the venue directly. [`run`] puts a scratch ledger in front of it, and
//! performs one drill for each go/no-go control.

mod api;
pub mod conformance;
mod drills;
mod report;
mod run;
mod scratch;
mod venue;
mod wait;

pub use report::Report;
pub use run::{Plan, run};
pub use venue::{TestOrder, TestVenue};
