//! The ledger against Restate, in alternating windows.

use super::CLIENTS;
use super::rivals::Rivals;
use super::scores::{Ratios, Scores};
use crate::bench::{Bench, Trial};
use crate::events::Follower;
use crate::load::Pace;
use crate::options::Measure::*;
use crate::report::Row;
use crate::systems::System;
use crate::trader::any_account;
use anyhow::{Result, ensure};
use domain::State;
use uuid::Uuid;

const BATCH_CLIENTS: [usize; 2] = [8, 32];

pub async fn compare(bench: &Bench, ratios: &mut Ratios) -> Result<()> {
    let mut scores = Scores::default();
    if bench.options.wants_any(&[Clients16, Clients64, Single, Fills, Batch]) {
        for _ in 0..bench.options.rounds {
            // New systems, so that no round inherits another's orders.
            let rivals = Rivals::start(bench).await?;
            few_clients(&rivals, &mut scores).await?;
            full_load(rivals, &mut scores).await?;
        }
    }
    // Last, because Kafka's JVM compiles anew after each kind of load that it has not seen.
    if bench.options.wants_any(&[LoneP50, P50At250, P99At250, StreamAt250, P99At1000]) {
        let rivals = Rivals::start(bench).await?;
        for _ in 0..bench.options.rounds {
            latency(&rivals, &mut scores).await?;
        }
    }
    *ratios = scores.report(bench);
    Ok(())
}

async fn latency(rivals: &Rivals<'_>, scores: &mut Scores) -> Result<()> {
    let (bench, options) = (rivals.bench, &rivals.bench.options);
    if options.wants(LoneP50) {
        let (ours, theirs) = rivals.both(bench.trial("lone_p50", Pace::Clients(1))).await?;
        scores.add(LoneP50, ours.p50(), theirs.as_ref().map(Row::p50));
    }
    if options.wants_any(&[P50At250, P99At250, StreamAt250]) {
        let pace = Pace::PerSecond(250);
        let (ours, theirs) = rivals.both(bench.trial("at_250", pace)).await?;
        ensure!(ours.sample.refused == 0, "the ledger refused orders at 250 a second");
        scores.add(P50At250, ours.p50(), theirs.as_ref().map(Row::p50));
        scores.add(P99At250, ours.p99(), theirs.as_ref().map(Row::p99));
        if options.wants(StreamAt250) {
            let ours = to_the_event(rivals, bench.trial("stream_at_250", pace)).await?;
            scores.add(StreamAt250, ours.p50(), theirs.as_ref().map(Row::p50));
        }
    }
    if options.wants(P99At1000) {
        let (ours, theirs) = rivals.both(bench.trial("p99_at_1000", Pace::PerSecond(1_000))).await?;
        ensure!(ours.sample.refused == 0, "the ledger refused orders at 1,000 a second");
        scores.add(P99At1000, ours.p99(), theirs.as_ref().map(Row::p99));
    }
    Ok(())
}

/// An order is done when the tenant's stream shows it acknowledged.
async fn to_the_event(rivals: &Rivals<'_>, trial: Trial<'_>) -> Result<Row> {
    let trader = rivals.ledger.trader();
    let acknowledged = Follower::<Uuid>::new(|intent| {
        let is_live = intent.state == State::VenueConfirmedLive && intent.venue_acknowledgment.is_some();
        intent.intent_id.parse().ok().filter(|_| is_live)
    });
    let job = async || {
        let id = Uuid::new_v4();
        trader.place_followed(id, acknowledged.event(id)).await
    };
    acknowledged.follow_during(&trader.http, rivals.ours(trial, job)).await
}

async fn few_clients(rivals: &Rivals<'_>, scores: &mut Scores) -> Result<()> {
    for (measure, clients) in [(Clients16, 16), (Clients64, 64)] {
        if rivals.bench.options.wants(measure) {
            let (ours, theirs) =
                rivals.both(rivals.bench.trial(&measure.key(), Pace::Clients(clients))).await?;
            scores.add(measure, ours.rate(), theirs.as_ref().map(Row::rate));
        }
    }
    Ok(())
}

/// Restate only passes the venue's answer on, so its best is the same whatever that says.
async fn full_load(rivals: Rivals<'_>, scores: &mut Scores) -> Result<()> {
    let (bench, options) = (rivals.bench, &rivals.bench.options);
    if !options.wants_any(&[Single, Batch, Fills]) {
        return Ok(());
    }
    let (mut ours, mut theirs) = (0.0, None);
    for clients in options.sweep(&CLIENTS) {
        let trial = bench.trial("single", Pace::Clients(clients));
        if let Some(row) = rivals.theirs(trial).await? {
            theirs = Some(row.rate().max(theirs.unwrap_or_default()));
        }
        if options.wants(Single) {
            let rate = rivals.ours(trial, async || rivals.ledger.place().await).await?.rate();
            if rate > ours {
                ours = rate;
                bench.best_clients.set(Some(clients));
            }
        }
    }
    if options.wants(Single) {
        scores.add(Single, ours, theirs);
    }
    if options.wants(Batch) {
        let job = async || rivals.ledger.trader().place_batch(100, any_account).await;
        scores.add(Batch, best_rate(&rivals, "batch", &BATCH_CLIENTS, job).await?, theirs);
    }
    if options.wants(Fills) {
        // Without the orders that were left resting, which a venue that fills everything would not have.
        let rivals = rivals.with_new_ledger().await?;
        rivals.ledger.stub()?.fill_on_arrival();
        let job = async || rivals.ledger.trader().place_filling().await;
        scores.add(Fills, best_rate(&rivals, "fills", &options.sweep(&CLIENTS), job).await?, theirs);
    }
    Ok(())
}

async fn best_rate(
    rivals: &Rivals<'_>,
    name: &str,
    sweep: &[usize],
    job: impl AsyncFn() -> Result<u64>,
) -> Result<f64> {
    let mut best = 0.0;
    for clients in sweep {
        best = rivals.ours(rivals.bench.trial(name, Pace::Clients(*clients)), &job).await?.rate().max(best);
    }
    Ok(best)
}
