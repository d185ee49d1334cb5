//! The Rust SDK.

pub mod faults;
