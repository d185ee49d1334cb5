//! The systems under test.

mod kafka;
mod ledger;
mod restate;
mod slow_link;

pub use kafka::Kafka;
pub use ledger::{Ledger, Setup, TENANT, tenant_with_own_venue};
pub use restate::Restate;

use crate::trader::{Tally, Trader};
use crate::usage::Parts;
use anyhow::{Result, ensure};

pub trait System {
    fn name(&self) -> &'static str;
    /// Its own processes.
    fn processes(&self) -> Parts;
    /// Those, its venue and the load generator: all that an order costs.
    fn parts(&self) -> Parts;
    fn trader(&self) -> &Trader;
    /// One order of the usual job.
    async fn place(&self) -> Result<u64>;
    /// Fails unless the venue has seen exactly the acknowledged orders, once each.
    async fn verify(&self) -> Result<()>;
}

fn ensure_once_each(arrived: Tally, acknowledged: Tally) -> Result<()> {
    let counts = format!("{} arrived and {} were acknowledged", arrived.count, acknowledged.count);
    ensure!(arrived == acknowledged, "the venue did not see each order exactly once: {counts}");
    Ok(())
}
