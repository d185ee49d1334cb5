//! Loads other than the usual job.

use super::scores::median_round;
use super::{Baseline, CLIENTS};
use crate::bench::Bench;
use crate::load::{Pace, Window, drive};
use crate::systems::{Ledger, Setup, System};
use crate::trader::{Intent, PRICE, Trader, any_account, order};
use anyhow::{Result, ensure};
use domain::State;
use hyper::StatusCode;
use std::cell::RefCell;
use uuid::Uuid;

/// The reference venue's house sells at this price.
const HOUSE_ASK: &str = "64000";

pub async fn one_account(bench: &Bench) -> Result<()> {
    let baseline = Baseline::take(bench).await?;
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let job = async || ledger.trader().place_as(Uuid::new_v4(), 0).await;
    let row = bench.time_job(&ledger, bench.trial("one_account", baseline.pace), job).await?;
    bench.report.finding("one_account", baseline.compare(row.rate()));
    Ok(())
}

pub async fn slow_venue(bench: &Bench) -> Result<()> {
    let baseline = Baseline::take(bench).await?;
    let ledger = Ledger::start(bench, Setup::default()).await?;
    ledger.stub()?.delay_answers(50);
    // Each client is good for 20 orders a second at most, so the most clients are the best.
    let pace = Pace::Clients(bench.options.clients.map_or(CLIENTS[2], usize::from));
    let row = bench.time(&ledger, bench.trial("slow_venue", pace)).await?;
    bench.report.finding("slow_venue", baseline.compare(row.rate()));
    Ok(())
}

/// Counts every intent: places, amends and cancels alike.
pub async fn mix(bench: &Bench) -> Result<()> {
    let baseline = Baseline::take(bench).await?;
    let ledger = Ledger::start(bench, Setup { reference_venue: true, ..Setup::default() }).await?;
    let maker = MarketMaker { trader: ledger.trader(), quotes: RefCell::default() };
    let row = bench.time_job(&ledger, bench.trial("mix", baseline.pace), async || maker.step().await).await?;
    bench.report.finding("mix", baseline.compare(row.rate()));
    Ok(())
}

/// A tenth of its orders fill on arrival. It amends each of the others once, then cancels it.
struct MarketMaker<'a> {
    trader: &'a Trader,
    quotes: RefCell<Vec<Quote>>,
}

enum Quote {
    Placed(Uuid),
    Amended(Uuid),
}

impl MarketMaker<'_> {
    async fn step(&self) -> Result<u64> {
        let (id, quote) = (Uuid::new_v4(), self.quotes.borrow_mut().pop());
        let change = |target, what| format!(r#"{{"intent_id":"{id}","target":"{target}",{what}}}"#);
        let (body, expected, next) = match quote {
            None if rand::random_ratio(1, 10) => {
                (order(id, any_account(), HOUSE_ASK), State::VenueConfirmedFilled, None)
            }
            None => (order(id, any_account(), PRICE), State::VenueConfirmedLive, Some(Quote::Placed(id))),
            Some(Quote::Placed(target)) => {
                let amend = change(target, r#""kind":"amend","expected_version":1,"price":"63260.25""#);
                (amend, State::VenueConfirmedApplied, Some(Quote::Amended(target)))
            }
            Some(Quote::Amended(target)) => {
                (change(target, r#""kind":"cancel""#), State::VenueConfirmedApplied, None)
            }
        };
        let reply = self.trader.submit("/v1/intents", body).await?.expect(StatusCode::ACCEPTED)?;
        self.trader.check(id, expected, &reply.json::<Intent>()?)?;
        self.quotes.borrow_mut().extend(next);
        Ok(1)
    }
}

pub async fn fairness(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup { fund_limited_tenant: true, ..Setup::default() }).await?;
    let mut rounds = Vec::new();
    for _ in 0..bench.options.rounds {
        rounds.push(beside_a_noisy_tenant(bench, &ledger).await?);
    }
    bench.report.finding("fairness", median_round(rounds).1);
    Ok(())
}

/// A quiet tenant's p99 over its usual, and the figures in words.
async fn beside_a_noisy_tenant(bench: &Bench, ledger: &Ledger) -> Result<(f64, String)> {
    let quiet = |name| bench.trial(name, Pace::PerSecond(200));
    let usual = bench.time(ledger, quiet("fairness, alone")).await?.p99();

    let trial = quiet("fairness");
    let window = Window::after(trial.warm_up, trial.length);
    let (quiet, noisy) = tokio::try_join!(
        drive(trial.pace, window, async || ledger.place().await),
        drive(Pace::PerSecond(5_000), window, async || ledger.limited_trader.place().await),
    )?;
    ledger.verify().await?;
    ensure!(quiet.refused == 0, "the quiet tenant was refused {} times", quiet.refused);
    let (p99, refused) = (quiet.latencies.p99(), noisy.refused as f64 / trial.length.as_secs_f64());
    let noise = format!("the other placed {:.0}/s and was refused {refused:.0}/s", noisy.rate());
    Ok((p99 / usual, format!("p99 {p99:.2} ms, {:.2}x the usual {usual:.2}; {noise}", p99 / usual)))
}
