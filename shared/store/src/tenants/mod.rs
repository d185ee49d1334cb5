//! What an administrator sets up: venues, tenants, markets and API keys.

mod apply;
mod keys;
mod setup;

pub use apply::{Applied, ApplyError, Obstacle};
pub use keys::{KeyListing, new_secret};
pub use setup::{MarketSetup, Setup, TenantSetup, VenueSetup};
