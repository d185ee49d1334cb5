//! Garbage at every way in: on the topics, from the venue, and in requests. `scripts/fuzz-api` goes further
//! with requests that are merely wrong.

mod garbler;
mod memory;
mod requests;
mod socket;
mod topics;
mod venue;

use crate::world::{Tenant, World, buy};
use domain::{IncidentKind, State};

/// Valid JSON, and deeper than any stack.
fn deeply_nested() -> String {
    "[".repeat(100_000) + &"]".repeat(100_000)
}

async fn an_order_fills(tenant: &Tenant) {
    tenant.place(buy("0.01", "64000")).await.reaches(State::VenueConfirmedFilled).await;
}

/// Nothing here restarts a process, so one that runs has never died.
async fn finish_alive(world: World, incidents: &[IncidentKind]) {
    let services = world.ledger.replicas().iter().map(|replica| &**replica);
    for process in services.chain([&*world.venue.process]) {
        assert_eq!(process.exit_status(), None, "{} died", process.name());
    }
    world.finish_with_incidents(incidents).await;
}
