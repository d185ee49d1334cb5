//! PostgreSQL or the venue forgets, or might have (invariant 12).

mod durability;
mod postgres;
mod standby;
mod venue;

use crate::world::{Submitted, World, until};

/// Repeats a submit, as a client does, until the ledger answers for the intent.
async fn retry(intent: &Submitted) {
    until("the retry is answered", async || {
        let reply = intent.submit_again().await;
        assert!([200, 202, 422, 503].contains(&reply.status), "{reply:?}");
        reply.status != 503
    })
    .await;
}

pub async fn is_in_sync(world: &World) {
    const SQL: &str = "SELECT count(*) FROM venue, ledger_state WHERE synced_boot = pg_postmaster_start_time() AND is_intact";
    until("the venue is in sync", async || world.count(SQL).await == 1).await;
}
