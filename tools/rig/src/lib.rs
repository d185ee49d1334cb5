//! Scratch ledgers on one machine, for `dev`, the gate, the tests and the benchmark.

mod fix_peer;
mod fix_venue;
mod kafka_acl;
mod ledger;
mod mock_kafka;
mod port;
mod postgres;
mod process;
mod proxy;
mod scrape;
mod scratch;
mod venue;

pub use fix_peer::{FixJob, run_fix_session};
pub use fix_venue::FixVenue;
pub use kafka_acl::{allow_topic, forbid_topic};
pub use ledger::{Ledger, LedgerPlan, Replica, Service};
pub use mock_kafka::MockKafka;
pub use port::Port;
pub use postgres::{Postgres, lasting_port};
pub use process::Process;
pub use proxy::Proxy;
pub use scratch::ScratchDir;
pub use venue::ReferenceVenue;
