//! Attestations and adjustments: proposed by one operator, and applied by another's approval.

mod approve;
mod effect;
mod propose;
mod read;
mod trial;

pub use propose::Proposer;
