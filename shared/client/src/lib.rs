//! The Rust SDK. A [`Request`] gets its id when it is made, and a [`Client`] repeats it only under
//! that id. A submit never returns `Err`: its [`Outcome`] keeps "no verdict yet" apart from a rejection.

mod error;
mod events;
mod outcome;
mod read;
mod request;
mod submit;
mod transport;

pub mod faults;
pub mod operator;

pub use domain::{
    Acknowledgment, Contract, Decimal, Feature, Fill, Kind, Limits, OrderTerms, OrderType, Reason, Ref,
    Settlement, Side, State, Step, TimeInForce, Timestamp,
};
pub use error::Error;
pub use events::{Event, Events};
pub use outcome::{Doubt, Outcome, Reply};
pub use protocol::client::{Balance, Exposure, Intent, Listing, Market, MarketStatus, Position};
pub use protocol::problem::{Problem, ProblemCode};
pub use read::Filter;
pub use request::Request;
pub use transport::Client;
