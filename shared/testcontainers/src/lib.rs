//! Starts the sandbox in a container: the whole ledger, funded tenants, and a venue that misbehaves on
//! request. Begin with [`Sandbox::start`]; `examples/lost_answer.rs` shows a whole test.

mod image;
mod sandbox;

pub use client;
pub use image::{SandboxImage, Tenant};
pub use sandbox::Sandbox;
pub use testcontainers;

/// The account that each tenant has, with ample USD, BTC and ETH.
pub const ACCOUNT: &str = "demo";
