//! Venues, tenants and markets as an administrator declares them. The tenant file and the operator API are read by the
//! same code, and shown in the same words.

pub mod difference;
mod duration;
mod file;
pub mod fix;
mod json;
mod model;
mod table;
pub mod values;

pub use file::TenantFile;
pub use json::{tenant_as_json, tenant_from_json};
pub use model::{MarketKey, Setup, TenantSetup, VenueSetup};
pub use table::InvalidField;
