//! Shutdown, HTTP serving and telemetry for every service.

mod backoff;
pub mod http;
mod process;
pub mod telemetry;
pub mod trace;

pub use backoff::{Backoff, retry};
pub use process::{Shutdown, raise_open_file_limit, shutdown_on_signals};
