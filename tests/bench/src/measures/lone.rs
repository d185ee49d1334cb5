//! What is measured by the ledger's own lone order: a fill's way to the client, and the trips to PostgreSQL.

use super::calls::median;
use super::scores::{Target, median_round};
use crate::bench::{Bench, settle};
use crate::events::Follower;
use crate::load::Pace;
use crate::systems::{Ledger, Setup, System};
use crate::trader::any_account;
use anyhow::Result;
use domain::State;
use sqlx::{Connection, PgConnection};
use std::time::Duration;
use tokio::sync::Mutex;
use tokio::time::sleep;

const LONE: Pace = Pace::Clients(1);
/// Enough for fills that take half a millisecond each.
const RESTING_PER_SECOND: u64 = 2_000;
const DELAY: Duration = Duration::from_millis(2);

/// Fills that follow one another fall in step with any timer on their way, so they also come at random.
pub async fn fill_to_event(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup::default()).await?;
    let (trader, venue) = (ledger.trader(), ledger.stub()?);
    let filled =
        Follower::new(|intent| (intent.state == State::VenueConfirmedFilled).then_some(intent.reference));
    let fill = async || filled.event(venue.fill_oldest()?).await.map(|()| 1);

    let mut rounds = [LONE, Pace::PerSecond(50)].map(|pace| (pace, Vec::new()));
    for _ in 0..bench.options.rounds {
        let trial = bench.trial("lone order", LONE);
        let needed = RESTING_PER_SECOND * (trial.warm_up + trial.length).as_secs();
        trader.place_many(needed.saturating_sub(venue.open_orders() as u64), any_account).await?;
        // Until the sweep has passed them.
        sleep(trial.warm_up).await;
        settle(&ledger.processes()).await?;

        let lone = bench.time(&ledger, trial).await?.p50();
        for (pace, rounds) in &mut rounds {
            let fills = bench.time_job(&ledger, bench.trial("fill_to_event", *pace), fill);
            let p50 = filled.follow_during(&trader.http, fills).await?.p50();
            rounds.push((p50 / lone, format!("{p50:.2} ms, {:.2}x a lone order's {lone:.2}", p50 / lone)));
        }
    }
    for (pace, rounds) in rounds {
        let (ratio, text) = median_round(rounds);
        let verdict = Target::AtMost(1.0).verdict(ratio, "x");
        bench.report.finding("fill_to_event", format!("{pace}: {text}; {verdict}"));
    }
    Ok(())
}

/// Both windows go through the link, so that its own cost cancels out.
pub async fn round_trips(bench: &Bench) -> Result<()> {
    let ledger = Ledger::start(bench, Setup { slow_link: true, ..Setup::default() }).await?;
    let probe = Mutex::new(PgConnection::connect(&ledger.services.plan().database_url).await?);
    // A sleep overshoots, so one round trip is timed too.
    let medians_with = async |name, delay| {
        ledger.link_to_postgres()?.delay_round_trips(delay);
        let order = bench.time(&ledger, bench.trial(name, LONE)).await?.p50();
        let (_, trip) = median(bench, name, async || Ok(probe.lock().await.ping().await?)).await?;
        anyhow::Ok((order, trip))
    };

    let mut rounds = Vec::new();
    for _ in 0..bench.options.rounds {
        let (order, trip) = medians_with("round_trips, no delay", Duration::ZERO).await?;
        let (slow_order, slow_trip) = medians_with("round_trips, delayed", DELAY).await?;
        let (added, each) = (slow_order - order, slow_trip - trip);
        let text = format!(
            "{:.1} in series, at {each:.2} ms each; {}. {DELAY:?} of delay adds {added:.1} ms to {order:.1}",
            added / each,
            Target::AtMost(8.0).verdict(added / each, "")
        );
        rounds.push((added, text));
    }
    let (added, text) = median_round(rounds);
    bench.report.finding("round_trips", format!("{text}; {}", Target::AtMost(20.0).verdict(added, " ms")));
    Ok(())
}
