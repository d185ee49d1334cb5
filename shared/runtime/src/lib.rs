//! Shutdown, HTTP serving and telemetry for every service.

mod backoff;
mod chore;
mod fair_queue;
pub mod http;
mod process;
pub mod tcp;
pub mod telemetry;
pub mod trace;

pub use backoff::{Backoff, retry};
pub use chore::Chore;
pub use fair_queue::FairQueue;
pub use process::{Shutdown, raise_open_file_limit, shutdown_on_signals};
