//! The Rust SDK. A [`Request`] gets its id when it is made, and a [`Client`] repeats it only under
//! that id. A submit never returns `Err`: its [`Outcome`] keeps "no verdict yet" apart from a rejection.

mod error;
mod events;
mod filter;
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
pub use filter::Filter;
pub use outcome::{Doubt, Outcome, Reply};
pub use protocol::client::{
    Actor, ActorKind, Balance, BookedFill, Exposure, FillKind, Fills, History, Intent, Listing, Market,
    MarketStatus, Movement, MovementKind, Movements, Position, TrailItem, TrailKind,
};
pub use protocol::problem::{Problem, ProblemCode};
pub use read::Export;
pub use request::Request;
pub use transport::Client;
