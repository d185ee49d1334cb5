//! `dev`: the whole ledger in one process.

pub mod info;

pub use info::DevInfo;
