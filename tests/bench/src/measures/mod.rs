//! The measures. Most start a ledger of their own, so that none inherits another's open orders.

mod bulk;
mod calls;
mod catalog;
mod curve;
mod disk;
mod footprint;
mod head_to_head;
mod hosting;
mod keys;
mod lone;
mod neighbours;
mod operating;
mod pairs;
mod past;
mod reads;
mod rivals;
mod scheduling;
mod scores;
mod seed;
mod sizes;
mod soak;
mod streams;
mod stress;
mod workloads;

use crate::bench::Bench;
use crate::load::Pace;
use crate::options::AGAINST_RESTATE;
use crate::options::Measure::{self, *};
use crate::systems::{Ledger, Setup};
use anyhow::{Result, ensure};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;

/// The numbers of clients for one order a request.
const CLIENTS: [usize; 3] = [64, 256, 1024];

/// A measure that fails does not cost the others their figures.
pub async fn run(bench: &Bench) -> Result<scores::Ratios> {
    let mut ratios = scores::Ratios::new();
    let groups: [(&[Measure], LocalBoxFuture<Result<()>>); _] = [
        (&AGAINST_RESTATE, head_to_head::compare(bench, &mut ratios).boxed_local()),
        (&[Curve], curve::curve(bench).boxed_local()),
        (&[FillToEvent], lone::fill_to_event(bench).boxed_local()),
        (&[RoundTrips], lone::round_trips(bench).boxed_local()),
        (&[Disk], disk::disk(bench).boxed_local()),
        (&[OneAccount], workloads::one_account(bench).boxed_local()),
        (&[SlowVenue], workloads::slow_venue(bench).boxed_local()),
        (&[Mix], workloads::mix(bench).boxed_local()),
        (&[Idle], footprint::idle(bench).boxed_local()),
        (&[CancelAll], bulk::cancel_all(bench).boxed_local()),
        (&[HaltCancel], bulk::halt_cancel(bench).boxed_local()),
        (&[Limits], pairs::limits(bench).boxed_local()),
        (&[Keys], keys::keys(bench).boxed_local()),
        (&[Fix], pairs::fix(bench).boxed_local()),
        (&[Unknown], bulk::unknown(bench).boxed_local()),
        (&[Streams], streams::streams(bench).boxed_local()),
        (&[Fairness], workloads::fairness(bench).boxed_local()),
        (&[Failover], stress::failover(bench).boxed_local()),
        (&[Overload], stress::overload(bench).boxed_local()),
        (&[Backlog], scheduling::backlog(bench).boxed_local()),
        (&[RateLimit], scheduling::rate_limit(bench).boxed_local()),
        (&[Neighbours], neighbours::neighbours(bench).boxed_local()),
        (&[ManyFills], neighbours::many_fills(bench).boxed_local()),
        (&[Catalog], catalog::catalog(bench).boxed_local()),
        (&[Snapshot], hosting::snapshot(bench).boxed_local()),
        (&[Venues], hosting::venues(bench).boxed_local()),
        (&[BrokerRestart], hosting::broker_restart(bench).boxed_local()),
        (&[Telemetry], footprint::telemetry(bench).boxed_local()),
        (&[Reads, Calls], reads::reads(bench).boxed_local()),
        (&[Calls, Listing, Large], sizes::growing_ledger(bench).boxed_local()),
        (&[Soak], soak::soak(bench).boxed_local()),
    ];
    let mut failed = false;
    for (measures, group) in groups {
        let Some(measure) = measures.iter().find(|measure| bench.options.wants(**measure)) else { continue };
        if let Err(error) = group.await {
            let name = measure.key();
            eprintln!("{name} failed: {error:#}");
            bench.report.finding(&name, format!("FAILED: {}", error.root_cause()));
            failed = true;
        }
    }
    ensure!(!failed, "a measure failed");
    Ok(ratios)
}

/// The ledger's own `single`, which other workloads are compared with.
#[derive(Clone, Copy)]
struct Baseline {
    pace: Pace,
    rate: f64,
}

impl Baseline {
    /// Taken anew for each comparison, because a machine's speed drifts within a run.
    async fn take(bench: &Bench) -> Result<Self> {
        let ledger = Ledger::start(bench, Setup::default()).await?;
        let mut best = Self { pace: Pace::Clients(0), rate: 0.0 };
        for clients in bench.best_clients.get().map_or(CLIENTS.to_vec(), |clients| vec![clients]) {
            let pace = Pace::Clients(clients);
            let rate = bench.time(&ledger, bench.trial("baseline", pace)).await?.rate();
            if rate >= best.rate {
                best = Self { pace, rate };
                bench.best_clients.set(Some(clients));
            }
        }
        Ok(best)
    }

    fn compare(self, rate: f64) -> String {
        format!("{rate:.0}/s, {:.0}% of our own single at {:.0}/s", 100.0 * rate / self.rate, self.rate)
    }
}

/// For measures that need full load, but no rate to compare with.
fn full_load(bench: &Bench) -> Pace {
    Pace::Clients(bench.best_clients.get().unwrap_or(CLIENTS[1]))
}
