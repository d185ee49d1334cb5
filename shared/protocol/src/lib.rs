//! Wire types: the client API, the venue protocol and the Kafka topics.

pub mod client;
pub mod faults;
pub mod gate;
pub mod operator;
pub mod problem;
pub mod topics;
pub mod venue;
