//! What every HTTP interface shares.

mod body;
mod reply;
mod request;
mod routes;
mod server;
mod timeouts;

pub use body::{WholeBody, read_body};
pub use reply::{ApiError, json};
pub use request::{bearer, query};
pub use routes::{health, metrics, with_fallbacks};
pub use server::{bind, serve};
