//! Trouble at one venue, tenant or topic does not stop the others (invariant 13). These tests count, and the benchmark
//! times the same cases.

mod catalog;
mod failures;
mod hosting;
mod retirement;
mod scheduling;

use crate::world::{Setup, TenantFile, Venue, World, buy, until, with};
use serde_json::{Value, json};

/// An order for the market that `acme` has at the second venue.
pub fn buy_sol() -> Value {
    with(buy("1", "1"), json!({"instrument": "SOL-USD"}))
}

/// The tenant file, with a venue `second` at which `acme` trades SOL-USD.
fn with_second_venue(file: TenantFile, url: &str) -> TenantFile {
    let appendix = format!(
        "[venues.second]\nurl = '{url}'\n[tenants.acme.markets.SOL-USD]\nvenue = 'second'\ntick = 1\nlot = 1\n"
    );
    TenantFile { appendix, ..file }
}

pub async fn add_second_venue(world: &World, file: TenantFile) -> Venue {
    let second = Venue::start(&world.dir.path().join("second"), &Setup::default()).await;
    world.apply(&with_second_venue(file, &second.url_for_ledger())).await;
    until("both venues can be sent to", async || {
        world.count("SELECT count(generation) FROM venue").await == 2
    })
    .await;
    second
}
