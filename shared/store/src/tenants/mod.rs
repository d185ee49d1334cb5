//! What an administrator sets up: venues, tenants, markets and API keys.

mod apply;
mod checks;
mod keys;
mod retire;
mod setup;

pub use apply::{Applied, ApplyError, ApplyOptions};
pub use checks::Obstacle;
pub use keys::{KeyListing, new_secret};
pub use retire::{RetireError, Retired};
pub use setup::{MarketKey, Setup, TenantSetup, VenueSetup};
