//! What an administrator sets up: venues, tenants and markets.

mod apply;
mod checks;
mod id_scope;
mod read;
mod retire;
mod write;

pub use apply::{Applied, ApplyError, ApplyOptions};
pub use checks::Obstacle;
pub use retire::{RetireError, Retired};
