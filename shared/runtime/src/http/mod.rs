//! What every HTTP interface shares.

mod reply;
mod request;
mod routes;
mod server;

pub use reply::{ApiError, json};
pub use request::{bearer, query, read_body};
pub use routes::{health, metrics, with_fallbacks};
pub use server::{bind, serve};
